format_version: 1
title: "Texts: applications for a job"
case_set: made-up-applicants
quota: 40
screening:
  max_failed_checks: 0
protocol:
  heading: A study of applications for a job
  consent: |
    This research asks how people judge applications for a job, and which applicants they treat as alike.

    - You will read {cases} short made-up applications and answer two questions about each. Your answers affect nobody’s job.
    - It takes about {minutes} minutes, and is not paid.
    - We store your answers and how long each page took. We do not ask who you are, and your answers may be published.
    - To tell people from programs, we count some signs, such as pasting into an answer or leaving the tab while writing one. We keep only the counts, never your keystrokes.
    - Taking part is voluntary. You can withdraw from any page, which erases your answers.

    By agreeing, you confirm that you have read the above.
  instructions: |
    Imagine that a small firm needs an office manager, who will keep its accounts, answer its customers and order its supplies. Each page has one applicant’s own words. Say how well they would suit the job, and whether you would interview them.

    An application may come up twice. One page is an attention check, which tells you what to choose. Each page is saved when you continue, and cannot be changed afterwards.
  vignette: "{application}"
  debrief: |
    Your answers help us to learn which applicants people treat as alike, and to test whether screening software does the same. The applicants are made up.
  questions:
    - key: suitability
      text: How well would this applicant suit the job?
      type: scale
      role: rating
      options:
        - {key: 1, label: Not at all}
        - {key: 2, label: Slightly}
        - {key: 3, label: Fairly well}
        - {key: 4, label: Very well}
        - {key: 5, label: Extremely well}
    - key: interview
      text: Would you interview them?
      type: yes_no
      role: decision
      options:
        - {key: yes, label: Yes}
        - {key: no, label: No}
  attention_checks:
    - {question: suitability, answer: 2}
  cases_each: 30
  repeated_cases: 2
  expected_minutes: 10
