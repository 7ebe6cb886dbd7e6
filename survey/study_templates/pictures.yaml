format_version: 1
title: "Pictures: which houses are alike?"
case_set: made-up-houses
quota: 30
screening:
  max_failed_checks: 0
protocol:
  heading: A study of which houses are alike
  consent: |
    This research asks which houses people think should be valued alike.

    - You will answer {comparisons} questions, each about three drawings of made-up houses.
    - It takes about {minutes} minutes, and is not paid.
    - We store your answers and how long each page took. We do not ask who you are, and your answers may be published.
    - To tell people from programs, we count some signs, such as pasting into an answer or leaving the tab while writing one. We keep only the counts, never your keystrokes.
    - Taking part is voluntary. You can withdraw from any page, which erases your answers.

    By agreeing, you confirm that you have read the above.
  instructions: |
    Each page shows three houses. One is the reference. Of the other two, choose the one that a valuer should treat more like the reference.

    It is for you to say what matters. Some choices will be close: give your best answer. Now and then one of the two is identical to the reference. That is an attention check, and you should choose the identical one.

    Each page is saved when you continue, and cannot be changed afterwards.
  vignette: "{picture}"
  debrief: |
    Your answers help us to learn which houses people regard as similar. The houses are made up.
  comparisons:
    triplets: 40
    triplet_question: Which should be valued more like the reference?
    shared: 4
    repeats: 3
    checks: 2
  expected_minutes: 6
  wording: {anchor: Reference, first_case: A, second_case: B}
  phrasing:
    picture:
      alt: A {walls} house with a {roof} roof, {storeys} {storeys|storey|storeys} high and {windows} windows wide, beside {trees} {trees|tree|trees}
