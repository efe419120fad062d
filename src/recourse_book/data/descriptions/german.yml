# German Credit. The book's data/README.md explains its labels and bands.
title: German Credit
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
