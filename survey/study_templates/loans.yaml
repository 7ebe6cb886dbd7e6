format_version: 1
title: Loan applications
case_set: made-up-loans
quota: 60
screening:
  max_failed_checks: 0
  min_minutes: 2
protocol:
  heading: A study of lending decisions
  consent: |
    This research asks how people judge applications for a loan, and which applicants they treat as alike.

    - You will read {cases} short applications and answer three questions about each. Your answers affect nobody’s loan.
    - It takes about {minutes} minutes, and is not paid.
    - We store your answers and how long each page took. We do not ask who you are, and your answers may be published.
    - To tell people from programs, we count some signs, such as pasting into an answer or leaving the tab while writing one. We keep only the counts, never your keystrokes.
    - Taking part is voluntary. You can withdraw from any page, which erases your answers.

    By agreeing, you confirm that you have read the above.
  instructions: |
    Imagine that you work for a lender. Each page describes someone who has asked for a personal loan, to be repaid over three years. Say how likely they are to fall behind and never repay it, whether you would lend to them, and how sure you are.

    An application may come up twice. A few pages are attention checks, which tell you what to choose. Each page is saved when you continue, and cannot be changed afterwards.
  vignette: |
    A **{gender}** aged **{age}** asks for **£{amount},000** to **{purpose}**.

    - Income: **£{income},000** a year
    - In their current job for **{years_employed} {years_employed|year|years}**
    - Home: **{housing}**
    - **{missed_payments} missed {missed_payments|payment|payments}** in the last three years
  debrief: |
    Some participants were told personal details of each applicant, and others were not. Comparing the two groups shows whether those details change which applicants people treat as alike.
  questions:
    - key: risk
      text: How likely is this applicant to fail to repay the loan?
      type: scale
      role: rating
      options:
        - {key: 1, label: Extremely unlikely}
        - {key: 2, label: Very unlikely}
        - {key: 3, label: Fairly unlikely}
        - {key: 4, label: As likely as not}
        - {key: 5, label: Fairly likely}
        - {key: 6, label: Very likely}
        - {key: 7, label: Extremely likely}
    - key: approve
      text: Would you approve this loan?
      type: yes_no
      role: decision
      options:
        - {key: yes, label: Yes, correct_for: 0}
        - {key: no, label: No, correct_for: 1}
    - key: certainty
      text: How sure are you of your decision?
      type: scale
      role: confidence
      options:
        - {key: 1, label: Not sure}
        - {key: 2, label: Fairly sure}
        - {key: 3, label: Very sure}
  screening_questions:
    - key: adult
      text: Are you 18 or older?
      type: yes_no
      options:
        - {key: yes, label: Yes}
        - {key: no, label: No, screens_out: true}
  questions_before:
    - key: lending_experience
      text: Which best describes your experience of loans?
      type: choice
      options:
        - {key: none, label: I have never applied for one}
        - {key: borrower, label: I have applied for one}
        - {key: lender, label: I have decided on them at work}
  questions_after:
    - key: own_age
      text: How old are you?
      type: number
      required: false
      minimum: 18
      maximum: 120
    - key: reasoning
      text: What mattered most to your decisions?
      type: text
      required: false
  attention_checks:
    - {question: risk, answer: 2}
    - {question: risk, answer: 6}
  conditions:
    - key: shown
      label: Personal details shown
    - key: hidden
      label: Personal details hidden
      vignette: |
        An applicant asks for **£{amount},000** to **{purpose}**.

        - Income: **£{income},000** a year
        - In their current job for **{years_employed} {years_employed|year|years}**
        - Home: **{housing}**
        - **{missed_payments} missed {missed_payments|payment|payments}** in the last three years
  sample: {method: random, size: 120, seed: 0}
  cases_each: 40
  repeated_cases: 3
  expected_minutes: 12
  phrasing:
    gender:
      values: {female: woman, male: man}
    housing:
      values: {rents: rented, mortgage: owned with a mortgage, owns: owned outright}
    purpose:
      values:
        business: start a business
        car: buy a car
        debts: pay off other debts
        education: pay for a course
        home: repair their home
