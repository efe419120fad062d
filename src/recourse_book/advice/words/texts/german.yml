# What a letter says of German Credit's columns, in the form of the parameter `wording`.
# `data/README.md` gives the bands that the numbers 1 to 4 stand for.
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
