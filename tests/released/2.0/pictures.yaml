format_version: 1
title: 'Texts: applications for a job'
case_set: pictures
quota: 40
screening:
  exclude_flags: []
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
  vignette: '![A {shade}]({photo})'
  debrief: |
    Your answers help us to learn which applicants people treat as alike, and to test whether screening software does the same. The applicants are made up.
  expected_minutes: 10
  comparisons:
    triplets: 20
