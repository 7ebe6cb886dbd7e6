format_version: 1
title: Which defendants are alike?
case_set: made-up
screening:
  exclude_flags: []
protocol:
  heading: A study of which cases are alike
  consent: |
    This research asks which defendants people think a court should treat alike.

    - You will answer {comparisons} questions, each about three real defendants, with no names.
    - It takes about {minutes} minutes. You can take a break and come back with the same link.
    - You will be paid {base}.
    - We store your answers, how long each page took, and your participant ID at the site that sent you, so that we can pay you. Your answers may be published without that ID.
    - To tell people from programs, we count some signs, such as pasting into an answer or leaving the tab while writing one. We keep only the counts, never your keystrokes.
    - Taking part is voluntary. You can withdraw from any page, which erases your answers.
    - You can take part only once. If your ID is erased, we keep a scrambled form of it (a salted digest) only to recognise it again, until we erase all IDs at the end of the study.

    By agreeing, you confirm that you are 18 or older and have read the above.
  instructions: |
    Each page describes three people who were arrested in Broward County, Florida, in 2013 or 2014. One is the reference case. Of the other two, choose the one whom a judge who decides on bail should treat more like the reference case.

    It is for you to say which details matter. Some choices will be close: give your best answer. Now and then one of the two is identical to the reference case. That is an attention check, and you should choose the identical one.

    Each page is saved when you continue, and cannot be changed afterwards.
  vignette: |
    A **{sex}** aged **{age}**, charged with a **{c_charge_degree}**. They have **{priors_count} prior {priors_count|offence|offences}**, and their juvenile record shows **{juv_fel_count} {juv_fel_count|felony|felonies}** and **{juv_misd_count} {juv_misd_count|misdemeanour|misdemeanours}**.
  debrief: |
    Your answers help us to learn which defendants people regard as similar, and to test whether risk-scoring software treats those defendants alike. They affect no real case.
  sample:
    method: random
    size: 20
  recruiter: prolific
  expected_minutes: 16
  pay:
    base: '2.40'
  codes:
    completed: CBD429B0
    no_consent: C4D45D43
  phrasing:
    sex:
      values:
        Male: man
        Female: woman
    c_charge_degree:
      values:
        F: felony
        M: misdemeanour
  layout: table
  comparisons:
    triplets: 12
    pairs: 4
    adaptive: true
