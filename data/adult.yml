# Adult, described as a lender describes a table. To describe yours, copy this file and edit it.
# To try it, unpack the table:  recourse-book advise today.csv -f adult.yml -p dataset adult.csv
dataset: adult.csv.gz
target: income
favourable: ">50K"
ignore:
  - fnlwgt      # a survey weight, which says nothing of the person
  - education   # the same as education_num
  - split       # UCI's own; the seed draws ours

plain_names:
  age: Age, years
  workclass: Kind of employer
  education_num: Education, level
  marital_status: Marital status
  occupation: Occupation
  relationship: Place in the household
  race: Race
  sex: Sex
  capital_gain: Capital gains, $
  capital_loss: Capital losses, $
  hours_per_week: Hours worked a week
  native_country: Country of birth

constraints:
  better:
    education_num: higher
    capital_gain: higher
    hours_per_week: higher
  actions:
    - name: study
      effect:
        education_num: education_num + n
        age: age + n
      most: 4
      up_to: min(14 - education_num, 90 - age)
      label: Study, years
      says: Study for {n} more year{s}, passing one level of education in each
  protected: [age, marital_status, relationship, race, sex, native_country]
  frozen: [workclass, occupation, capital_loss]
  increase_only: [education_num, capital_gain, hours_per_week]
  max_change: {capital_gain: 5000, hours_per_week: 10}
  bounds: {hours_per_week: [null, 60]}
  steps: {capital_gain: 100}
  says:
    capital_gain: Raise your capital gains for the year from ${before} to ${after}
    hours_per_week: "Work {after: hours} a week instead of {before}"
  reasons:
    study: >-
      A level takes a year, by which one also grows older. It ends at a master's degree, level 14,
      since those above take longer.
    age: Nobody is asked to change it, but it rises with the years of study.
    relationship: Its levels “Husband” and “Wife” give away sex and marriage.
    workclass: &other_work The table does not say what other work is open to a person.
    occupation: *other_work
    capital_loss: Nobody should be told to lose money, and a past loss cannot be undone.
    education_num: It grows by study.
    capital_gain: >-
      A gain of any size would settle nearly every case. This is a tenth of the income at stake,
      and supposes something to sell.
    hours_per_week: Two more hours on each working day.
    bounds of hours_per_week: Of every 20 people in the table, 19 work no longer.
    steps of capital_gain: Nobody plans a gain to the dollar.

wording:
  education_num:
    low: Your education, at level {value} of 16, is too short.
  capital_gain:
    format: "${:,.0f}"
    0: You had no capital gains in the year.
    low: Your capital gains for the year, {value}, are too small.
  capital_loss:
    format: "${:,.0f}"
    0: You declared no capital losses, which our scoring counts against you.
    low: Our scoring counts the size of your capital losses, {value}, against you.
    high: Our scoring counts the size of your capital losses, {value}, against you.
  hours_per_week:
    low: You work too few hours a week, at {value}.
  workclass:
    category: Our scoring counts your kind of employer, “{value}”, against you.
    missing: We know of no employer of yours.
  occupation:
    category: Our scoring counts your occupation, “{value}”, against you.
    missing: We know of no occupation of yours.
