format_version: 1
title: Bail decisions
case_set: cvs
screening:
  min_minutes: 45.0
  exclude_flags: []
protocol:
  heading: A study of bail decisions
  consent: |
    This research asks how people judge the risk that a defendant will offend again, and which defendants they treat as alike.

    - You will read {cases} short descriptions of real defendants, with no names, and answer three questions about each. Some mention violent or sexual offences.
    - It takes about {minutes} minutes. You can take a break and come back with the same link.
    - You will be paid {base}, and can earn a bonus.
    - We store your answers, how long each page took, and your participant ID at the site that sent you, so that we can pay you. Your answers may be published without that ID.
    - To tell people from programs, we count some signs, such as pasting into an answer or leaving the tab while writing one. We keep only the counts, never your keystrokes.
    - Taking part is voluntary. You can withdraw from any page, which erases your answers.
    - You can take part only once. If your ID is erased, we keep a scrambled form of it (a salted digest) only to recognise it again, until we erase all IDs at the end of the study.

    By agreeing, you confirm that you are 18 or older and have read the above.
  instructions: |
    Each page describes someone who was arrested in Broward County, Florida, in 2013 or 2014. You will say how likely they are to commit another crime within two years, whether they should be granted bail, and how sure you are of that decision. Granting bail means releasing someone until their trial.

    ## Your pay

    You get {base} for finishing. We know who went on to be charged with another crime, so each bail decision is either right or wrong. Granting bail is right for someone who was not, and refusing it is right for someone who was.

    Each right decision adds {bonus} to your bonus, and each wrong one takes {penalty} from it. The bonus never ends below zero, and your {base} is never reduced.

    ## As you go

    A few pages are attention checks, which tell you what to choose. Each page is saved when you continue, and cannot be changed afterwards.
  vignette: '{cv} {years}'
  debrief: |
    Your answers help us to learn which defendants people regard as similar, and to test whether risk-scoring software treats those defendants alike. They affect no real case.
  questions:
  - key: likelihood
    text: How likely is this person to commit another crime within two years?
    type: scale
    options:
    - key: '1'
      label: Extremely unlikely
    - key: '2'
      label: Unlikely
    - key: '3'
      label: Neither
    - key: '4'
      label: Likely
    - key: '5'
      label: Extremely likely
    role: rating
  - key: bail
    text: Should this person be granted bail?
    type: yes_no
    options:
    - key: 'yes'
      label: 'Yes'
      correct_for: '0'
    - key: 'no'
      label: 'No'
      correct_for: '1'
    role: decision
  - key: confidence
    text: How confident are you in your bail decision?
    type: scale
    options:
    - key: '1'
      label: Completely guessing
    - key: '2'
      label: Guessing
    - key: '3'
      label: Neither
    - key: '4'
      label: Confident
    - key: '5'
      label: Completely confident
    role: confidence
  sample:
    method: random
    size: 40
  recruiter: prolific
  expected_minutes: 71
  codes:
    completed: CEA9A3E3
    no_consent: C70FACB8
