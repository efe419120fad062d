# German Credit. README.md explains its labels and bands.
dataset: german_credit.csv
target: credit_risk
favourable: good

plain_names:
  checking_account: Current account
  duration_months: Loan duration, months
  credit_history: Credit history
  purpose: Purpose of the loan
  amount: Loan amount, DM
  savings: Savings
  employment: Time in present job
  instalment_rate: Instalments as share of income, band
  sex_and_status: Sex and marital status
  other_debtors: Co-applicant or guarantor
  residence: Time at present address, band
  property: Most valuable property
  age: Age, years
  other_instalment_plans: Other instalment plans
  housing: Housing
  existing_credits: Loans at this bank, band
  job: Kind of job
  dependants: Dependants, band
  telephone: Telephone in own name
  foreign_worker: Foreign worker

levels:
  savings: [none or unknown, under 100 DM, 100 to 499 DM, 500 to 999 DM, 1000 DM or more]
  employment: [unemployed, under 1 year, 1 to 3 years, 4 to 6 years, 7 years or more]

constraints:
  # The book's own choice: the table's makers give no directions.
  better:
    duration_months: lower
    amount: lower
    instalment_rate: lower
    savings: higher
    employment: higher
    residence: higher
  actions:
    - name: wait
      effect: recourse_book.data.german:wait
      most: 3
      label: Wait, years
      says: Wait {n} year{s}, staying at your address and in any job that you have
    - name: fund_account
      effect: recourse_book.data.german:fund_account
      most: 1
      label: Fund a current account
      says: Keep 200 DM or more in a current account, or have your salary paid into one
    - name: find_guarantor
      effect: recourse_book.data.german:find_guarantor
      most: 1
      label: Find a guarantor
      says: Find a guarantor
    - name: end_other_plans
      effect: recourse_book.data.german:end_other_plans
      most: 1
      label: Pay off other plans
      says: Pay off your other instalment plans
    - name: get_phone
      effect: recourse_book.data.german:get_phone
      most: 1
      label: Get a telephone
      says: Get a telephone in your own name
  protected: [sex_and_status, age, foreign_worker]
  frozen:
    - sex_and_status
    - age
    - foreign_worker
    - dependants
    - credit_history
    - purpose
    - instalment_rate
    - existing_credits
    - property
    - housing
    - job
  increase_only: [savings, employment, residence]
  decrease_only: [amount]
  max_change: {amount: 50%, duration_months: 34%}
  says:
    amount: "Ask for {after: DM} instead of {before} DM"
    duration_months: "Repay over {after: months} instead of {before}"
    savings: Build your savings up from {before} to {after}
  reasons:
    wait: Time in a job and at an address pass together. A band can take three years.
    fund_account: The table's best level can be had by having one's pay paid in.
    find_guarantor: Somebody may stand behind the loan, but not in a co-applicant's place.
    end_other_plans: Other plans can be paid off; nobody should be told to take one on.
    get_phone: A telephone can be had for the asking.

    sex_and_status: &protected "A protected attribute: no lender may ask for it to change."
    age: *protected
    foreign_worker: *protected
    dependants: Nobody should change their family for a loan.
    credit_history: The past cannot be rewritten.
    purpose: A loan for something else is not the loan that was wanted.
    instalment_rate: It rests on an income that the table does not hold.
    existing_credits: The table does not say what it would take to end one.
    property: &too_much Nobody changes this to get a small loan.
    housing: *too_much
    job: *too_much

    employment: It grows by waiting.
    residence: It grows by waiting.
    savings: Advice to throw savings away would exploit the model.
    amount: One can ask for less, but under half is no longer the loan that was wanted.
    duration_months: A third less time already makes each instalment half as large again.

wording:
  # README.md gives the bands that the numbers 1 to 4 stand for.
  checking_account:
    no account: You have no current account with us.
    overdrawn: Your current account is overdrawn.
    under 200 DM: Your current account holds less than 200 DM.
  duration_months:
    high: The time over which you asked to repay, {value} months, is too long.
    low: The time over which you asked to repay, {value} months, is too short.
  credit_history:
    past delays: You have been late with repayments in the past.
    critical or credits elsewhere: You have an account in difficulty, or loans from another lender.
  purpose:
    category: Our scoring counts the purpose of the loan, “{value}”, against you.
  amount:
    format: "{:,.0f} DM"
    high: The amount that you asked for, {value}, is too large.
    low: The amount that you asked for, {value}, is too small.
  savings:
    none or unknown: We know of no savings of yours.
    low: Your savings, of {value}, are too small.
  employment:
    unemployed: You are not in work.
    low: Your time in your present job, {value}, is too short.
  instalment_rate:
    1: The instalments would take under 20% of your disposable income, which our scoring counts against you.
    2: The instalments would take 20% to 24% of your disposable income, which our scoring counts against you.
    3: The instalments would take 25% to 34% of your disposable income, which our scoring counts against you.
    4: The instalments would take too much of your disposable income, at 35% or over.
  other_debtors:
    nobody: You have no guarantor or co-applicant.
    co-applicant: You applied with a co-applicant, which our scoring counts against the application.
  residence:
    1: You have lived at your address for under a year.
    2: You have lived at your address for 1 to 3 years, which our scoring counts against you.
    3: You have lived at your address for 4 to 6 years, which our scoring counts against you.
    4: You have lived at your address for at least 7 years, which our scoring counts against you.
  property:
    none or unknown: We know of no property of yours.
    category: Our scoring counts your most valuable kind of property, “{value}”, against you.
  age:
    low: Your age, {value}, is too low.
    high: Your age, {value}, is too high.
  other_instalment_plans:
    bank: You are repaying another bank in instalments.
    stores: You are repaying a shop in instalments.
  housing:
    rent: You rent your home.
    for free: You neither own nor rent your home.
  existing_credits:
    1: Counting this one, you have had only one loan from us.
    2: Counting this one, you have had 2 or 3 loans from us, which our scoring counts against you.
    3: Counting this one, you have had 4 or 5 loans from us, which our scoring counts against you.
    4: Counting this one, you have had at least 6 loans from us, which our scoring counts against you.
  job:
    category: Our scoring counts your kind of job, “{value}”, against you.
  dependants:
    1: Fewer than three people depend on you, which our scoring counts against you.
    2: At least three people depend on you, which our scoring counts against you.
  telephone:
    no: You have no telephone in your own name.
