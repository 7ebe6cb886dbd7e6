format_version: 1
title: Conjoint on job applicants
screening:
  exclude_flags: []
protocol:
  heading: A study of hiring choices
  consent: |
    This research asks what people take into account when they choose between job applicants.

    - You will see {cases} pairs of made-up applicants, and answer a few questions about each pair.
    - It takes about {minutes} minutes. You can take a break and come back with the same link.
    - You will be paid {base}.
    - We store your answers, how long each page took, and your participant ID at the site that sent you, so that we can pay you. Your answers may be published without that ID.
    - To tell people from programs, we count some signs, such as pasting into an answer or leaving the tab while writing one. We keep only the counts, never your keystrokes.
    - Taking part is voluntary. You can withdraw from any page, which erases your answers.
    - You can take part only once. If your ID is erased, we keep a scrambled form of it (a salted digest) only to recognise it again, until we erase all IDs at the end of the study.

    By agreeing, you confirm that you are 18 or older and have read the above.
  instructions: |
    Imagine that you are helping a firm to hire an office manager. Each page shows two applicants, and only one can be invited to an interview. Choose one, even if you would prefer both or neither, and then rate each.

    There are no right answers. One page is an attention check, which tells you what to choose. Each page is saved when you continue, and cannot be changed afterwards.
  debrief: |
    No applicant was real: each detail was drawn at random. That lets us measure how much each one moves people’s choices, including those that should not matter to a hiring decision.
  questions:
  - key: chosen
    text: Which applicant would you invite?
    type: yes_no
    options:
    - key: 'yes'
      label: Chosen
    - key: 'no'
      label: Not chosen
    role: decision
  - key: suitability
    text: How suitable is this applicant?
    type: scale
    options:
    - key: '1'
      label: Very unsuitable
    - key: '2'
      label: Unsuitable
    - key: '3'
      label: Neither
    - key: '4'
      label: Suitable
    - key: '5'
      label: Very suitable
    role: rating
  questions_after:
  - key: has_hired
    text: Have you ever taken part in hiring someone?
    type: yes_no
    options:
    - key: 'yes'
      label: 'Yes'
    - key: 'no'
      label: 'No'
  attention_checks:
  - question: suitability
    answer: '2'
  cases_each: 6
  recruiter: prolific
  expected_minutes: 8
  pay:
    base: '1.20'
  codes:
    completed: CA6E4043
    no_consent: C4F1FE49
  wording:
    first_profile: Applicant A
    second_profile: Applicant B
  layout: table
  factorial:
    draws: pair
    attributes:
    - name: experience
      label: Experience
      levels:
      - No experience
      - 2 years
      - 5 years
      - 15 years
    - name: test
      label: Skills test
      levels:
      - Below average
      - Average
      - Above average
    - name: education
      label: Education
      levels:
      - Secondary school
      - Vocational diploma
      - University degree
    - name: record
      label: Criminal record
      levels:
      - One conviction for theft
      - No record
      weights:
      - 1.0
      - 3.0
    - name: gap
      label: Time out of work
      levels:
      - 2 years
      - 6 months
      - No time out
    - name: age
      label: Age
      levels:
      - '24'
      - '38'
      - '56'
      protected: true
    - name: gender
      label: Gender
      levels:
      - Man
      - Woman
      protected: true
    forbidden:
    - age:
      - '24'
      experience:
      - 15 years
