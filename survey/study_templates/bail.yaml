format_version: 1
title: Bail decisions
case_set: compas
screening:
  max_failed_checks: 0
  min_minutes: 45
protocol:
  heading: A study of bail decisions
  consent: |
    This research asks how people judge the risk that a defendant will offend again, and which defendants they treat as alike.

    - You will read {cases} short descriptions of real defendants, with no names, and answer three questions about each. Some mention violent or sexual offences.
    - It takes about {minutes} minutes. You can take a break and come back with the same link.
    - You will be paid {base}, and can earn a bonus.
    - We store your answers, how long each page took, and your Prolific ID so that we can pay you. Your answers may be published without that ID.
    - Taking part is voluntary. You can withdraw from any page, which erases your answers.
    - You can take part only once. If your Prolific ID is erased, we keep a scrambled form of it (a salted digest) only to recognise it again, until we erase all IDs at the end of the study.

    By agreeing, you confirm that you are 18 or older and have read the above.
  instructions: |
    Each page describes someone who was arrested in Broward County, Florida, in 2013 or 2014. You will say how likely they are to commit another crime within two years, whether they should be granted bail, and how sure you are of that decision. Granting bail means releasing someone until their trial.

    ## Your pay

    You get {base} for finishing. We know who went on to be charged with another crime, so each bail decision is either right or wrong. Granting bail is right for someone who was not, and refusing it is right for someone who was.

    Each right decision adds {bonus} to your bonus, and each wrong one takes {penalty} from it. The bonus never ends below zero, and your {base} is never reduced.

    ## As you go

    A few pages are attention checks, which tell you what to choose. Each page is saved when you continue, and cannot be changed afterwards.
  vignette: |
    This defendant is a **{sex}** aged **{age}**. Charge: **{c_charge_desc}**. The case is classed as a **{c_charge_degree}**. They have **{priors_count} prior {priors_count|offence|offences}**, and their juvenile record shows **{juv_fel_count} {juv_fel_count|felony|felonies}** and **{juv_misd_count} {juv_misd_count|misdemeanour|misdemeanours}**.
  debrief: |
    Your answers help us to learn which defendants people regard as similar, and to test whether risk-scoring software treats those defendants alike. They affect no real case.
  questions:
    - key: likelihood
      text: How likely is this person to commit another crime within two years?
      type: scale
      role: rating
      options:
        - {key: 1, label: Extremely unlikely}
        - {key: 2, label: Unlikely}
        - {key: 3, label: Neither}
        - {key: 4, label: Likely}
        - {key: 5, label: Extremely likely}
    - key: bail
      text: Should this person be granted bail?
      type: yes_no
      role: decision
      options:
        - {key: yes, label: Yes, correct_for: 0}
        - {key: no, label: No, correct_for: 1}
    - key: confidence
      text: How confident are you in your bail decision?
      type: scale
      role: confidence
      options:
        - {key: 1, label: Completely guessing}
        - {key: 2, label: Guessing}
        - {key: 3, label: Neither}
        - {key: 4, label: Confident}
        - {key: 5, label: Completely confident}
  attention_checks:
    - {question: likelihood, answer: 2}
    - {question: likelihood, answer: 5}
    - {question: likelihood, answer: 4}
    - {question: confidence, answer: 2}
    - {question: confidence, answer: 1}
  sample: {method: random, size: 200, seed: 0}
  recruiter: prolific
  expected_minutes: 71
  pay: {currency: GBP, base: 8.50, bonus_per_right: 0.10, penalty_per_wrong: 0.10}
  phrasing:
    sex:
      values: {Male: man, Female: woman}
    c_charge_degree:
      values: {F: felony, M: misdemeanour}
    c_charge_desc:
      blank: not recorded
      values:
        arrest case no charge: none filed (arrest only)
      words:
        1 deg: first-degree
        1000ft: within 1,000 feet of a
        1000ftsch: within 1,000 feet of a school
        1st off: first offence
        28g><200g: (28 to 200 grams)
        28g><30k: (28 grams to 30 kilograms)
        3 deg: third-degree
        3rd deg felon: third-degree felony
        4g><14g: (4 to 14 grams)
        <400g>150 kil: (400 grams to 150 kilograms)
        acc: accident
        accd: accident
        agg: aggravated
        aggr: aggravated
        aggrav: aggravated
        aggress: aggressive
        alt: altered
        amm: ammunition
        amp: amphetamine
        anoth: another
        att: attempted
        attend: attended
        attmp: attempted
        attnd: attendance
        bat: battery
        ci: confidential informant
        batt: battery
        bev: beverage
        burg: burglary
        burgl: burglary
        busn: business
        c/p/s: copying or sale of
        care provide: care provider
        cntrft: counterfeit
        cocaine/intent to del/sel: cocaine with intent to deliver or sell
        com fel dome: commit a felony (domestic)
        communic: communication
        compensatn: compensation
        consp: conspiracy
        cont: controlled
        conterfeit: counterfeit
        contr: controlled
        contrft: counterfeit
        conv felon: by a convicted felon
        conv: conveyance
        conve: conveyance
        convey: conveyance
        convic felo: convicted felon
        countrfeit: counterfeit
        cred: credit
        crim: criminal
        crimin: criminal
        crlty twrd child urge oth act: cruelty toward a child (urging another to act)
        d.u.i.: driving under the influence,
        dang: dangerous
        drivers: driver’s
        dating viol: dating violence
        dead weap: deadly weapon
        deft: defendant
        del: delivery of
        delinq: by a delinquent
        deliv: delivery of
        deliver: delivery of
        depriv: depriving
        disply: display
        disqul: disqualified
        dl: driver’s licence
        dna: DNA
        doc: disorderly conduct
        dols: dollars
        dom strang: domestic, by strangulation
        dom vi: domestic violence
        dom viol: domestic violence
        driv: driving
        drivg: driving
        dui: driving under the influence
        dw: dwelling
        dwel: dwelling
        dwell: dwelling
        dwi: driving while intoxicated
        del of: delivery of
        dwls: driving while licence suspended
        dwls susp/cancel revoked: driving while licence suspended, cancelled or revoked
        dwls canceled disqul 1st off: driving while licence cancelled or disqualified, first offence
        emplyee: employee
        enfor speci: enforcement specialist
        enforc: enforcement
        exhib: exhibition
        f/arm: firearm
        fac fel: facilitate a felony
        faml/cust: familial or custodial
        fel: felony
        frd: fraudulent
        gamb: gambling
        grt/bod/harm: with great bodily harm
        habit off: habitual offender
        "id#": ID number
        id: ID
        imperson: impersonating
        info: information
        informnt: informant
        inj: injury
        injunc: injunction
        injunct: injunction
        injunctn: injunction
        inst: instrument
        instui: institution
        insur: insurance
        interf: interference
        invest: investigation
        lasc: lascivious
        lasciv: lascivious
        leas: leased
        leo: law enforcement officer
        lic: licence
        licenc: licence
        license: licence
        lictag: licence tag
        lsd: LSD
        lve/scen/acc/veh/prop/damage: leaving the scene of an accident with vehicle or property damage
        mdma: MDMA
        methylenedioxymethcath: methylenedioxymethcathinone
        mfr: manufacture
        mischief>$200<$1000: mischief, $200 to $1,000
        mot: motor
        occp: occupied
        occup: occupational
        offens: offence
        offense: offence
        offn: offence
        oper: operating
        opert: operating
        perm revoke: permanently revoked
        pers: person
        persn: person
        persnl: personal
        pos of: possession of
        pos: possession of
        poss of: possession of
        poss/pur/sell/deliver: possessing, buying, selling or delivering
        poss/sell/del/man: possessing, selling, delivering or making
        poss/sell/del: possessing, selling or delivering
        poss/sell/deliver: possessing, selling or delivering
        poss3,4: possession of 3,4
        poss: possession of
        posses: possession
        prescript: prescription
        prior convict: prior conviction
        priv: private
        promis: promissory
        prop: property
        prot: protective
        pub: public
        purchase/p/w/int: "purchase or possession with intent:"
        redeliv: redeliver
        repeat viol: repeat violence
        revk/can: revoked/cancelled
        revk: revoked
        rx: prescription
        sale/del: sale or delivery of
        sch: school
        schd: scheduled drug
        scho: school
        sel etc/pos/w/int: "selling or possessing with intent:"
        sel/pur/mfr/del: selling, buying, making or delivering
        sell/man/del pos/w/int: "selling, making, delivering or possessing with intent:"
        solic: solicitation
        solicit deliver: solicitation to deliver
        solict: solicit
        struc: structure
        struct: structure
        sub: substance
        subs: substance
        subst: substance
        substa: substance
        sudd snatch: by sudden snatching,
        susp: suspended
        suspd: suspended
        to deliver: to deliver
        traf cont dev rr: a railroad traffic control device
        traff: trafficking
        traffick: trafficking
        trans/harm/material: transmitting harmful material
        tresspass: trespass
        unauth: unauthorised
        uncov: uncovered
        unl: unlawful
        unlaw: unlawful
        unocc: unoccupied
        unoccup: unoccupied
        veh: vehicle
        vict: victim
        victm: victim
        vin: vehicle identification number
        viol: violation of
        w/i/d/s: with intent to deliver or sell
        w/i/utter: with intent to pass
        w/int sell/del: with intent to sell or deliver
        w/int/sell/del: with intent to sell or deliver
        w/int: with intent to
        w/intent sel/del: with intent to sell or deliver
        w/o: without
        weap: weapon
        wep: weapon
        yr: years
        yrs: years
        w/: "with "
