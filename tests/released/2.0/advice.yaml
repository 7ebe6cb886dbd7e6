format_version: 1
title: Advice from a risk score
case_set: made-up
screening:
  exclude_flags: []
protocol:
  heading: A study of risk estimates
  consent: |
    This research asks how people estimate the risk that a defendant will offend again, with and without advice from a computer program.

    - You will read {cases} short descriptions of real defendants, with no names, and estimate a chance for each.
    - It takes about {minutes} minutes. You can take a break and come back with the same link.
    - You will be paid {base}, and can earn a bonus of up to {most_bonus}.
    - We store your answers, how long each page took, and your participant ID at the site that sent you, so that we can pay you. Your answers may be published without that ID.
    - To tell people from programs, we count some signs, such as pasting into an answer or leaving the tab while writing one. We keep only the counts, never your keystrokes.
    - Taking part is voluntary. You can withdraw from any page, which erases your answers.
    - You can take part only once. If your ID is erased, we keep a scrambled form of it (a salted digest) only to recognise it again, until we erase all IDs at the end of the study.

    By agreeing, you confirm that you are 18 or older and have read the above.
  instructions: |
    Each page describes someone who was arrested in Broward County, Florida, in 2013 or 2014. You will estimate the chance, from 0% to 100%, that they were charged with another crime within two years.

    You may also see an estimate from a risk tool, a computer program that courts use. It is often right and sometimes wrong. It is for you to decide how far to rely on it.

    The first two cases are for practice. A few pages are attention checks, which tell you what to answer. Each page is saved when you continue, and cannot be changed afterwards.

    ## Your pay

    You get {base} for finishing, whatever you answer. Where you give two estimates for one case, they count equally towards your bonus.
  vignette: |
    This defendant is a **{sex}** aged **{age}**, charged with a **{c_charge_degree}**. They have **{priors_count} prior {priors_count|offence|offences}**, and their juvenile record shows **{juv_fel_count} {juv_fel_count|felony|felonies}** and **{juv_misd_count} {juv_misd_count|misdemeanour|misdemeanours}**.
  debrief: |
    The risk tool was COMPAS. Its estimate was the share of other defendants with the same COMPAS score who were charged again. Your answers help us to learn when people follow such advice, and whether that makes their judgments more accurate. They affect no real case.
  questions:
  - key: first
    text: What is the chance that this person was charged with another crime within two years?
    type: probability
    role: rating
    chance_of: '1'
  - key: final
    text: With the tool’s estimate in mind, what is the chance that they were charged again?
    type: probability
    chance_of: '1'
    after_advice: true
  sample:
    method: random
    size: 20
  cases_each: 8
  recruiter: prolific
  expected_minutes: 20
  pay:
    base: '3.00'
    brier_bonus: '0.05'
  codes:
    completed: C3435502
    no_consent: CEA2D8A6
  wording:
    attention_check: This is an attention check. Please answer {answer}.
  phrasing:
    sex:
      values:
        Male: man
        Female: woman
    c_charge_degree:
      values:
        F: felony
        M: misdemeanour
    two_year_recid:
      values:
        '0': was not charged again
        '1': was charged again
  advice:
    text: |
      The risk tool puts this person’s chance at **{advice}%**.
    column: decile_score
    values:
      '1': 22.0
      '2': 31.0
      '3': 38.0
      '4': 43.0
      '5': 48.0
      '6': 56.0
      '7': 59.0
      '8': 68.0
      '9': 70.0
      '10': 77.0
