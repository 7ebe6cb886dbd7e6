format_version: 1
title: Bail decisions
case_set: made-up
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
  vignette: |
    This defendant is a **{sex}** aged **{age}**. Charge: **{c_charge_desc}**. The case is classed as a **{c_charge_degree}**. They have **{priors_count} prior {priors_count|offence|offences}**, and their juvenile record shows **{juv_fel_count} {juv_fel_count|felony|felonies}** and **{juv_misd_count} {juv_misd_count|misdemeanour|misdemeanours}**.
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
  attention_checks:
  - question: likelihood
    answer: '2'
  - question: likelihood
    answer: '5'
  - question: likelihood
    answer: '4'
  - question: confidence
    answer: '2'
  - question: confidence
    answer: '1'
  sample:
    method: random
    size: 12
  recruiter: prolific
  expected_minutes: 71
  pay:
    base: '8.50'
    bonus_per_right: '0.10'
    penalty_per_wrong: '0.10'
  codes:
    completed: CF18D516
    no_consent: CD6E774C
  phrasing:
    sex:
      values:
        Male: man
        Female: woman
    c_charge_degree:
      values:
        F: felony
        M: misdemeanour
    c_charge_desc:
      blank: not recorded
      values:
        arrest case no charge: none filed (arrest only)
        Agg Abuse Elderlly/Disabled Adult: aggravated abuse of an elderly or disabled adult
        Agg Assault Law Enforc Officer: aggravated assault on a law enforcement officer
        Agg Battery Grt/Bod/Harm: aggravated battery causing great bodily harm
        Agg Fleeing/Eluding High Speed: aggravated fleeing or eluding at high speed
        Aggr Child Abuse-Torture,Punish: aggravated child abuse by torture or punishment
        Aggrav Battery w/Deadly Weapon: aggravated battery with a deadly weapon
        Aggrav Child Abuse-Agg Battery: aggravated child abuse by aggravated battery
        Aggrav Child Abuse-Causes Harm: aggravated child abuse causing harm
        Aggrav Stalking After Injunctn: aggravated stalking after an injunction
        Aggravated Assault W/Dead Weap: aggravated assault with a deadly weapon
        Aggravated Assault W/dead Weap: aggravated assault with a deadly weapon
        Aggravated Assault W/o Firearm: aggravated assault without a firearm
        Aggravated Assault w/Firearm: aggravated assault with a firearm
        Aggravated Battery (Firearm): aggravated battery with a firearm
        Aggravated Battery (Firearm/Actual Possession): aggravated battery while in actual possession
          of a firearm
        Aggravated Battery / Pregnant: aggravated battery on a pregnant person
        Aggravated Battery On 65/Older: aggravated battery on a person aged 65 or older
        Aggress/Panhandle/Beg/Solict: aggressive begging or soliciting
        Aide/Abet Prostitution Lewdness: aiding or abetting prostitution or lewdness
        Aiding Escape: aiding an escape
        Alcoholic Beverage Violation-FL: violation of Florida’s law on alcoholic drinks
        Arson II (Vehicle): arson of a vehicle, in the second degree
        Assault Law Enforcement Officer: assault on a law enforcement officer
        Att Burgl Conv Occp: attempted burglary of an occupied vehicle
        Att Burgl Struc/Conv Dwel/Occp: attempted burglary of an occupied building, vehicle or dwelling
        Att Burgl Unoccupied Dwel: attempted burglary of an unoccupied dwelling
        Att Tamper w/Physical Evidence: attempted tampering with physical evidence
        Attempt Armed Burglary Dwell: attempted armed burglary of a dwelling
        Attempt Burglary (Struct): attempted burglary of a building
        Attempted Burg/Convey/Unocc: attempted burglary of an unoccupied vehicle
        Attempted Burg/struct/unocc: attempted burglary of an unoccupied building
        Attempted Deliv Control Subst: attempted delivery of a controlled substance
        Attempted Robbery  No Weapon: attempted robbery without a weapon
        Attempted Robbery  Weapon: attempted robbery with a weapon
        Attempted Robbery Firearm: attempted robbery with a firearm
        Battery Emergency Care Provide: battery on an emergency care provider
        Battery On Fire Fighter: battery on a firefighter
        Battery On Parking Enfor Speci: battery on a parking enforcement officer
        Battery Spouse Or Girlfriend: battery on a spouse or girlfriend
        Battery on Law Enforc Officer: battery on a law enforcement officer
        Bribery Athletic Contests: bribery in athletic contests
        Burgl Dwel/Struct/Convey Armed: armed burglary of a dwelling, building or vehicle
        Burglary Assault/Battery Armed: armed burglary with assault or battery
        Burglary Conveyance Armed: armed burglary of a vehicle
        Burglary Conveyance Assault/Bat: burglary of a vehicle, with assault or battery
        Burglary Conveyance Occupied: burglary of an occupied vehicle
        Burglary Conveyance Unoccup: burglary of an unoccupied vehicle
        Burglary Dwelling Armed: armed burglary of a dwelling
        Burglary Dwelling Assault/Batt: burglary of a dwelling, with assault or battery
        Burglary Dwelling Occupied: burglary of an occupied dwelling
        Burglary Structure Assault/Batt: burglary of a building, with assault or battery
        Burglary Structure Occupied: burglary of an occupied building
        Burglary Structure Unoccup: burglary of an unoccupied building
        Burglary Unoccupied Dwelling: burglary of an unoccupied dwelling
        Burglary With Assault/battery: burglary with assault or battery
        Carjacking w/o Deadly Weapon: carjacking without a deadly weapon
        Carry Open/Uncov Bev In Pub: carrying an open or uncovered drink in public
        Carrying Concealed Firearm: carrying a concealed firearm
        Cash Item w/Intent to Defraud: cashing an item with intent to defraud
        Cause Anoth Phone Ring Repeat: causing another person’s phone to ring repeatedly
        Compulsory Attendance Violation: violation of compulsory school attendance
        Compulsory Sch Attnd Violation: violation of compulsory school attendance
        Consp Traff Oxycodone  4g><14g: conspiracy to traffic in oxycodone (4 to 14 grams)
        Consp Traff Oxycodone 28g><30k: conspiracy to traffic in oxycodone (28 grams to 30 kilograms)
        Conspiracy Dealing Stolen Prop: conspiracy to deal in stolen property
        Consume Alcoholic Bev Pub: drinking alcohol in public
        Contradict Statement: making contradictory statements
        Contribute Delinquency Of A Minor: contributing to the delinquency of a minor
        Corrupt Public Servant: corrupting a public servant
        Counterfeit Lic Plates/Sticker: counterfeiting licence plates or stickers
        Crim Attempt/Solic/Consp: criminal attempt, solicitation or conspiracy
        Crim Attempt/Solicit/Consp: criminal attempt, solicitation or conspiracy
        Crimin Mischief Damage $1000+: criminal mischief, with damage of $1,000 or more
        Criminal Attempt 3rd Deg Felon: attempt to commit a third-degree felony
        Criminal Mischief Damage <$200: criminal mischief, with damage under $200
        Criminal Mischief>$200<$1000: criminal mischief, with damage between $200 and $1,000
        Crlty Twrd Child Urge Oth Act: cruelty toward a child (urging another to act)
        Cruelty Toward Child: cruelty toward a child
        D.U.I. Serious Bodily Injury: driving under the influence, causing serious bodily injury
        DOC/Cause Public Danger: disorderly conduct causing public danger
        DUI - Enhanced: driving under the influence, with an enhanced penalty
        DUI- Enhanced: driving under the influence, with an enhanced penalty
        DUI - Property Damage/Personal Injury: driving under the influence, causing property damage or
          injury
        DUI Property Damage/Injury: driving under the influence, causing property damage or injury
        DUI/Property Damage/Persnl Inj: driving under the influence, causing property damage or injury
        DUI Blood Alcohol Above 0.20: driving under the influence, with a blood alcohol level above 0.20
        DUI Level 0.15 Or Minor In Veh: driving under the influence, with an alcohol level of 0.15 or
          more, or a minor in the vehicle
        DWI w/Inj Susp Lic / Habit Off: driving while intoxicated, causing injury, with a suspended licence
          or as a habitual offender
        DWLS Canceled Disqul 1st Off: driving with a suspended, cancelled or disqualified licence (first
          offence)
        DWLS Susp/Cancel Revoked: driving with a suspended, cancelled or revoked licence
        Drivg While Lic Suspd/Revk/Can: driving with a suspended, cancelled or revoked licence
        Defrauding Innkeeper: defrauding an innkeeper
        Defrauding Innkeeper $300/More: defrauding an innkeeper of $300 or more
        Del 3,4 Methylenedioxymethcath: delivery of 3,4-methylenedioxymethcathinone
        Del Cannabis At/Near Park: delivery of cannabis at or near a park
        Del Cannabis For Consideration: delivery of cannabis for payment
        Del Morphine at/near Park: delivery of morphine at or near a park
        Del of JWH-250 2-Methox 1-Pentyl: delivery of JWH-250 (a synthetic cannabinoid)
        Deliver 3,4 Methylenediox: delivery of a 3,4-methylenedioxy drug
        Delivery of 5-Fluoro PB-22: delivery of 5-fluoro-PB-22 (a synthetic cannabinoid)
        Depriv LEO of Protect/Communic: depriving a law enforcement officer of a means of protection or
          communication
        Discharge Firearm From Vehicle: discharging a firearm from a vehicle
        Disrupting School Function: disrupting a school function
        Driving License Suspended: driving with a suspended licence
        Driving While License Revoked: driving with a revoked licence
        Exhibition Weapon School Prop: exhibiting a weapon on school property
        Expired DL More Than 6 Months: driving with a licence that expired more than six months before
        Exploit Elderly Person 20-100K: exploiting an elderly person ($20,000 to $100,000)
        Exposes Culpable Negligence: exposing another person to harm by culpable negligence
        Extradition/Defendants: held for extradition
        Fail Obey Driv Lic Restrictions: failure to obey the restrictions on a driver’s licence
        Fail Register Career Offender: failure to register as a career offender
        Fail Register Vehicle: failure to register a vehicle
        Fail Sex Offend Report Bylaw: failure of a sex offender to report as the law requires
        Fail To Obey Police Officer: failure to obey a police officer
        Fail To Redeliv Hire/Leas Prop: failure to return hired or leased property
        Fail To Redeliver Hire Prop: failure to return hired property
        Fail To Secure Load: failure to secure a load
        Failure To Pay Taxi Cab Charge: failure to pay a taxi fare
        Failure To Return Hired Vehicle: failure to return a hired vehicle
        False 911 Call: making a false emergency (911) call
        False Bomb Report: making a false report of a bomb
        False Info LEO During Invest: giving false information to a law enforcement officer during an
          investigation
        False Motor Veh Insurance Card: having a false motor insurance card
        False Name By Person Arrest: giving a false name when arrested
        False Ownership Info/Pawn Item: giving false information about the ownership of a pawned item
        Falsely Impersonating Officer: impersonating an officer
        Fel Drive License Perm Revoke: felony driving with a permanently revoked licence
        Felon in Pos of Firearm or Amm: possession of a firearm or ammunition by a felon
        Felony Batt(Great Bodily Harm): felony battery causing great bodily harm
        Felony Battery (Dom Strang): felony domestic battery by strangulation
        Felony Battery w/Prior Convict: felony battery with a prior conviction
        Felony Committing Prostitution: felony prostitution
        Felony DUI - Enhanced: felony driving under the influence, with an enhanced penalty
        Felony Driving While Lic Suspd: felony driving with a suspended licence
        Felony Petit Theft: felony petty theft
        Felony/Driving Under Influence: felony driving under the influence
        Fighting/Baiting Animals: fighting or baiting animals
        Flee/Elude LEO-Agg Flee Unsafe: aggravated fleeing or eluding of a law enforcement officer, in
          an unsafe manner
        Fleeing Or Attmp Eluding A Leo: fleeing or attempting to elude a law enforcement officer
        Forging Bank Bills/Promis Note: forging bank bills or promissory notes
        Fraud Obtain Food or Lodging: obtaining food or lodging by fraud
        Fraudulent Use of Credit Card: fraudulent use of a credit card
        Gambling/Gamb Paraphernalia: gambling, or having gambling paraphernalia
        Giving False Crime Report: making a false report of a crime
        Grand Theft (Motor Vehicle): grand theft of a motor vehicle
        Grand Theft (motor Vehicle): grand theft of a motor vehicle
        Grand Theft Dwell Property: grand theft of property from a dwelling
        Grand Theft Firearm: grand theft of a firearm
        Grand Theft In The 3Rd Degree: grand theft in the third degree
        Grand Theft in the 3rd Degree: grand theft in the third degree
        Grand Theft in the 1st Degree: grand theft in the first degree
        Grand Theft of a Fire Extinquisher: grand theft of a fire extinguisher
        Grand Theft of the 2nd Degree: grand theft in the second degree
        Grand Theft on 65 Yr or Older: grand theft from a person aged 65 or older
        Harass Witness/Victm/Informnt: harassing a witness, victim or informant
        Harm Public Servant Or Family: harming a public servant or their family
        Imperson Public Officer or Emplyee: impersonating a public officer or employee
        Interfere W/Traf Cont Dev RR: interfering with a traffic control device or railroad signal
        Intoxicated/Safety Of Another: endangering another person while intoxicated
        Introduce Contraband Into Jail: bringing contraband into a jail
        Kidnapping / Domestic Violence: kidnapping (domestic violence)
        Lease For Purpose Trafficking: leasing a place for the purpose of trafficking
        Leave Acc/Attend Veh/More $50: leaving the scene of an accident with an attended vehicle, with
          damage over $50
        Leave Accd/Attend Veh/Less $50: leaving the scene of an accident with an attended vehicle, with
          damage under $50
        Leaving Acc/Unattended Veh: leaving the scene of an accident with an unattended vehicle
        Leaving the Scene of Accident: leaving the scene of an accident
        Lewd Act Presence Child 16-: a lewd act in the presence of a child under 16
        Lewd/Lasc Battery Pers 12+/<16: lewd or lascivious battery on a person aged 12 to 15
        Lewd/Lasc Exhib Presence <16yr: lewd or lascivious exhibition in the presence of a person under
          16
        Lewd/Lasciv Molest Elder Persn: lewd or lascivious molestation of an elderly person
        Lewdness Violation: lewdness
        License Suspended Revoked: driving with a suspended or revoked licence
        Live on Earnings of Prostitute: living on the earnings of a prostitute
        Lve/Scen/Acc/Veh/Prop/Damage: leaving the scene of an accident with damage to a vehicle or property
        Manage Busn W/O City Occup Lic: managing a business without a city occupational licence
        Manslaughter W/Weapon/Firearm: manslaughter with a weapon or firearm
        Manufacture Cannabis: manufacture of cannabis
        Misuse Of 911 Or E911 System: misuse of the emergency (911) system
        Money Launder 100K or More Dols: laundering $100,000 or more
        Murder In 2nd Degree W/firearm: murder in the second degree, with a firearm
        Murder in 2nd Degree: murder in the second degree
        Neglect Child / Bodily Harm: child neglect causing bodily harm
        Neglect Child / No Bodily Harm: child neglect without bodily harm
        Neglect/Abuse Elderly Person: neglect or abuse of an elderly person
        Obstruct Fire Equipment: obstructing fire equipment
        Obstruct Officer W/Violence: obstructing an officer with violence
        Obtain Control Substance By Fraud: obtaining a controlled substance by fraud
        Offer Agree Secure For Lewd Act: offering or agreeing to secure another person for a lewd act
        Offer Agree Secure/Lewd Act: offering or agreeing to secure another person for a lewd act
        Offn Against Intellectual Prop: an offence against intellectual property
        Open Carrying Of Weapon: openly carrying a weapon
        Oper Motorcycle W/O Valid DL: riding a motorcycle without a valid licence
        Operating W/O Valid License: driving without a valid licence
        Opert With Susp DL 2ND Offense: driving with a suspended licence (second offence)
        Opert With Susp DL 2nd Offens: driving with a suspended licence (second offence)
        PL/Unlaw Use Credit Card: unlawful use of a credit card
        Petit Theft: petty theft
        Petit Theft $100- $300: petty theft of $100 to $300
        Pos Cannabis For Consideration: possession of cannabis for payment
        Poss 3,4 MDMA (Ecstasy): possession of MDMA (ecstasy)
        Poss Meth/Diox/Meth/Amp (MDMA): possession of MDMA (ecstasy)
        Poss Anti-Shoplifting Device: possession of a device to defeat shoplifting alarms
        Poss Cntrft Contr Sub w/Intent: possession of a counterfeit controlled substance, with intent
          to supply
        Poss Cocaine/Intent To Del/Sel: possession of cocaine with intent to sell or deliver
        Poss Contr Subst W/o Prescript: possession of a controlled substance without a prescription
        Poss Counterfeit Payment Inst: possession of a counterfeit payment instrument
        Poss F/Arm Delinq: possession of a firearm by a person found delinquent
        Poss Firearm W/Altered ID#: possession of a firearm with an altered serial number
        Poss Of Controlled Substance: possession of a controlled substance
        Possess Controlled Substance: possession of a controlled substance
        Poss Of RX Without RX: possession of a prescription drug without a prescription
        Poss Similitude of Drivers Lic: possession of an imitation driver’s licence
        Poss Trifluoromethylphenylpipe: possession of trifluoromethylphenylpiperazine
        Poss Unlaw Issue Driver Licenc: possession of an unlawfully issued driver’s licence
        Poss Unlaw Issue Id: possession of an unlawfully issued ID card
        Poss Wep Conv Felon: possession of a weapon by a convicted felon
        Poss of Firearm by Convic Felo: possession of a firearm by a convicted felon
        Poss of Vessel w/Altered ID NO: possession of a vessel with an altered identification number
        Poss/Sell/Del Cocaine 1000FT Sch: possessing, selling or delivering cocaine within 1,000 feet
          of a school
        Poss/Sell/Del/Man Amobarbital: possessing, selling, delivering or making amobarbital
        Poss/Sell/Deliver Clonazepam: possessing, selling or delivering clonazepam
        Poss/pur/sell/deliver Cocaine: possessing, buying, selling or delivering cocaine
        Poss3,4 Methylenedioxymethcath: possession of 3,4-methylenedioxymethcathinone
        Posses/Disply Susp/Revk/Frd DL: possessing or displaying a suspended, revoked or fraudulent driver’s
          licence
        Possess Cannabis 1000FTSch: possession of cannabis within 1,000 feet of a school
        Possess Cannabis/20 Grams Or Less: possession of 20 grams of cannabis or less
        Possess Countrfeit Credit Card: possession of a counterfeit credit card
        Possess Drug Paraphernalia: possession of drug paraphernalia
        'Possess Mot Veh W/Alt Vin #': possession of a motor vehicle with an altered identification number
        Possess Tobacco Product Under 18: possession of a tobacco product while under 18
        Possess Weapon On School Prop: possession of a weapon on school property
        Possess w/I/Utter Forged Bills: possession of forged bills with intent to pass them
        Possess/Use Weapon 1 Deg Felon: possession or use of a weapon in a first-degree felony
        Possession Burglary Tools: possession of burglary tools
        Possession Child Pornography: possession of child pornography
        Possession Firearm School Prop: possession of a firearm on school property
        Possession Of 3,4Methylenediox: possession of a 3,4-methylenedioxy drug
        Possession Of Anabolic Steroid: possession of an anabolic steroid
        Possession of Alcohol Under 21: possession of alcohol while under 21
        Possession of XLR11: possession of XLR-11 (a synthetic cannabinoid)
        Present Proof of Invalid Insur: presenting invalid proof of insurance
        Principal In The First Degree: taking part in a crime as a principal in the first degree
        Prostitution/Lewd Act Assignation: prostitution, lewdness or assignation
        Prostitution/Lewdness/Assign: prostitution, lewdness or assignation
        Prowling/Loitering: prowling or loitering
        Purchase Cannabis: purchase of cannabis
        Purchase/P/W/Int Cannabis: buying cannabis, or possessing it with intent to buy
        Purchasing Of Alprazolam: purchase of alprazolam
        Refuse Submit Blood/Breath Test: refusing a blood or breath test
        Refuse to Supply DNA Sample: refusing to supply a DNA sample
        Resist Officer w/Violence: resisting an officer with violence
        Resist/Obstruct W/O Violence: resisting or obstructing an officer without violence
        Restraining Order Dating Viol: violation of a restraining order against dating violence
        Retail Theft $300 1st Offense: retail theft of $300 (first offence)
        Retail Theft $300 2nd Offense: retail theft of $300 (second offence)
        Ride Tri-Rail Without Paying: riding a Tri-Rail train without paying
        Robbery / No Weapon: robbery without a weapon
        Robbery / Weapon: robbery with a weapon
        Robbery Sudd Snatch No Weapon: robbery by sudden snatching, without a weapon
        Robbery W/Deadly Weapon: robbery with a deadly weapon
        Robbery W/Firearm: robbery with a firearm
        Sale/Del Cannabis At/Near Scho: sale or delivery of cannabis at or near a school
        Sale/Del Counterfeit Cont Subs: sale or delivery of a counterfeit controlled substance
        Sel Etc/Pos/w/Int Contrft Schd: selling a counterfeit scheduled drug, or possessing it with intent
          to sell
        Sel/Pur/Mfr/Del Control Substa: selling, buying, making or delivering a controlled substance
        Sell Cannabis: sale of cannabis
        Sell Conterfeit Cont Substance: sale of a counterfeit controlled substance
        Sell or Offer for Sale Counterfeit Goods: selling counterfeit goods, or offering them for sale
        Sell/Man/Del Pos/w/int Heroin: selling, making or delivering heroin, or possessing it with intent
          to do so
        Sex Batt Faml/Cust Vict 12-17Y: sexual battery on a victim aged 12 to 17, by a person with familial
          or custodial authority
        Sex Battery Deft 18+/Vict 11-: sexual battery by an adult on a victim aged 11 or younger
        Sex Offender Fail Comply W/Law: failure of a sex offender to comply with the law
        Sexual Battery / Vict 12 Yrs +: sexual battery on a victim aged 12 or older
        Sexual Performance by a Child: an offence involving a sexual performance by a child
        Shoot In Occupied Dwell: shooting into an occupied dwelling
        Shoot Into Vehicle: shooting into a vehicle
        Solicit Deliver Cocaine: solicitation to deliver cocaine
        Solicit To Deliver Cocaine: solicitation to deliver cocaine
        Solicit Purchase Cocaine: solicitation to purchase cocaine
        Solicitation On Felony 3 Deg: solicitation to commit a third-degree felony
        Sound Articles Over 100: an offence involving over 100 sound recordings
        Stalking (Aggravated): aggravated stalking
        Strong Armed  Robbery: strong-arm robbery
        Structuring Transactions: structuring transactions to avoid their being reported
        Susp Drivers Lic 1st Offense: driving with a suspended licence (first offence)
        Tamper With Victim: tampering with a victim
        Tamper With Witness: tampering with a witness
        Tamper With Witness/Victim/CI: tampering with a witness, victim or confidential informant
        Theft/To Deprive: theft with intent to deprive
        Threat Public Servant: threatening a public servant
        Throw Deadly Missile Into Veh: throwing a deadly missile into a vehicle
        Throw In Occupied Dwell: throwing a missile into an occupied dwelling
        Throw Missile Into Pub/Priv Dw: throwing a missile into a public or private dwelling
        Traff In Cocaine <400g>150 Kil: trafficking in cocaine (400 grams to 150 kilograms)
        Traffic Counterfeit Cred Cards: trafficking in counterfeit credit cards
        Traffick Amphetamine 28g><200g: trafficking in amphetamine (28 to 200 grams)
        Traffick Hydrocodone   4g><14g: trafficking in hydrocodone (4 to 14 grams)
        Traffick Oxycodone     4g><14g: trafficking in oxycodone (4 to 14 grams)
        Trans/Harm/Material to a Minor: transmitting harmful material to a minor
        Trespass Other Struct/Conve: trespass on property other than a building or vehicle
        Trespass Private Property: trespass on private property
        Trespass Property w/Dang Weap: trespass on property with a dangerous weapon
        Trespass Struct/Convey Occupy: trespass in an occupied building or vehicle
        Trespass Struct/Conveyance: trespass in a building or vehicle
        Trespass Structure/Conveyance: trespass in a building or vehicle
        Tresspass Struct/Conveyance: trespass in a building or vehicle
        Tresspass in Structure or Conveyance: trespass in a building or vehicle
        Trespass Structure w/Dang Weap: trespass in a building with a dangerous weapon
        Trespassing/Construction Site: trespass on a construction site
        Unauth C/P/S Sounds>1000/Audio: unauthorised copying or sale of over 1,000 sound recordings
        Unauth Poss ID Card or DL: unauthorised possession of an ID card or driver’s licence
        Unauthorized Interf w/Railroad: unauthorised interference with a railroad
        Unl/Disturb Education/Instui: unlawfully disturbing an educational institution
        Unlaw Lic Use/Disply Of Others: unlawful use or display of another person’s licence
        Unlaw LicTag/Sticker Attach: unlawfully attaching a licence plate or sticker
        Unlaw Use False Name/Identity: unlawful use of a false name or identity
        Use Computer for Child Exploit: using a computer for child exploitation
        Use Of 2 Way Device To Fac Fel: using a two-way communication device to facilitate a felony
        Use Scanning Device to Defraud: using a scanning device to defraud
        Use of Anti-Shoplifting Device: use of a device to defeat shoplifting alarms
        Uttering Forged Bills: passing forged bills
        Uttering Forged Credit Card: passing a forged credit card
        Uttering Worthless Check +$150: passing a worthless cheque for over $150
        Uttering a Forged Instrument: passing a forged document
        Video Voyeur-<24Y on Child >16: video voyeurism by a person under 24, of a child over 16
        Viol Injunct Domestic Violence: violation of an injunction against domestic violence
        Viol Injunction Protect Dom Vi: violation of an injunction for protection against domestic violence
        Viol Pretrial Release Dom Viol: violation of pretrial release in a domestic violence case
        Viol Prot Injunc Repeat Viol: violation of an injunction for protection against repeat violence
        Violation License Restrictions: violation of the restrictions on a licence
        Violation Of Boater Safety Id: violation of the rules on boater safety ID cards
        Violation of Injunction Order/Stalking/Cyberstalking: violation of an injunction against stalking
          or cyberstalking
      words:
        1000ft: within 1,000 feet of a
        1000ftsch: within 1,000 feet of a school
        1st off: first offence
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
        cntrft: counterfeit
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
        emplyee: employee
        enforc: enforcement
        exhib: exhibition
        f/arm: firearm
        fel: felony
        frd: fraudulent
        gamb: gambling
        grt/bod/harm: with great bodily harm
        habit off: habitual offender
        id#: ID number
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
        mdma: MDMA
        methylenedioxymethcath: methylenedioxymethcathinone
        mfr: manufacture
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
        redeliv: redeliver
        repeat viol: repeat violence
        revk/can: revoked/cancelled
        revk: revoked
        rx: prescription
        sale/del: sale or delivery of
        sch: school
        schd: scheduled drug
        scho: school
        solic: solicitation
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
        traff: trafficking
        traffick: trafficking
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
        w/int sell/del: with intent to sell or deliver
        w/int/sell/del: with intent to sell or deliver
        w/int: with intent to
        w/intent sel/del: with intent to sell or deliver
        w/o: without
        weap: weapon
        wep: weapon
        yr: years
        yrs: years
        w/: 'with '
