# What a letter says of HELOC's columns, in the form of the parameter `wording`.
# A letter gives a sentence only once, so somebody with no bureau record gets one reason.
ExternalRiskEstimate:
  low: Your score at the credit bureau, {value}, is too low.
  -9: &no_record The credit bureau holds too little about you to give us a score.
MSinceOldestTradeOpen:
  low: Your credit history is too short. Counted in months, the age of your oldest account is {value}.
  -8: The credit bureau could not tell us how long you have had credit.
  -9: *no_record
MSinceMostRecentTradeOpen:
  low: You opened an account too recently. Counted in months, its age is {value}.
  0: You opened an account less than a month ago.
  -9: *no_record
AverageMInFile:
  low: Your accounts are too new. On average they have been open for {value} months.
  -9: *no_record
NumSatisfactoryTrades:
  low: "You have too few accounts in good standing: {value}."
  -9: *no_record
NumTrades60Ever2DerogPubRec:
  high: You have been 60 days or more late on {value} of your accounts.
  -9: *no_record
NumTrades90Ever2DerogPubRec:
  high: You have been 90 days or more late on {value} of your accounts.
  -9: *no_record
PercentTradesNeverDelq:
  low: "Too few of your accounts have always been paid on time: {value}%."
  -9: *no_record
MSinceMostRecentDelq:
  low: Your last late payment is too recent. It was {value} months ago.
  0: You were late with a payment less than a month ago.
  1: You were late with a payment a month ago.
  -7: Your credit record has no date of a late payment, and our scoring counts that against you.
  -8: The credit bureau could not tell us when you last paid late.
  -9: *no_record
MaxDelq2PublicRecLast12M:
  0: A creditor or a public record has put a serious mark on your credit record in the last year.
  1: A payment of yours was 120 days or more late in the last year.
  2: A payment of yours was 90 days late in the last year.
  3: A payment of yours was 60 days late in the last year.
  4: A payment of yours was 30 days late in the last year.
  low: Your credit record does not show that you have always paid on time.
  high: Our scoring counts the bureau's summary of your last year's payments against you.
  -9: *no_record
MaxDelqEver:
  2: A creditor has at some time put a serious mark on your credit record.
  3: Your record shows a payment that was 120 days or more late.
  4: Your record shows a payment that was 90 days late.
  5: Your record shows a payment that was 60 days late.
  6: Your record shows a payment that was 30 days late.
  low: Your credit record does not show that you have always paid on time.
  high: Our scoring counts the bureau's summary of your past payments against you.
  -9: *no_record
NumTotalTrades:
  low: "You have had too few credit accounts: {value}."
  high: "You have had too many credit accounts: {value}."
  -9: *no_record
NumTradesOpeninLast12M:
  high: "You opened too many accounts in the last year: {value}."
  -9: *no_record
PercentInstallTrades:
  low: "Too few of your accounts are instalment loans: {value}%."
  high: "Too many of your accounts are instalment loans: {value}%."
  -9: *no_record
MSinceMostRecentInqexcl7days:
  low: A lender checked your credit too recently, {value} months ago.
  0: A lender checked your credit less than a month ago.
  1: A lender checked your credit a month ago.
  -7: &no_date The credit bureau could not tell us when a lender last checked your credit.
  -8: *no_date
  -9: *no_record
NumInqLast6M:
  high: &checks Lenders have made too many checks on your credit in the last 6 months.
  -9: *no_record
NumInqLast6Mexcl7days:
  high: *checks
  -9: *no_record
NetFractionRevolvingBurden:
  high: "You use too much of the limit on your cards and other revolving accounts: {value}%."
  -8: &no_cards Your credit record has no card or other revolving account that we can assess.
  -9: *no_record
NetFractionInstallBurden:
  high: "You still owe too much of what you borrowed on instalment loans: {value}%."
  -8: The credit bureau could not tell us how much of any instalment loan you have repaid.
  -9: *no_record
NumRevolvingTradesWBalance:
  high: "Too many of your cards and other revolving accounts have a balance: {value}."
  -8: *no_cards
  -9: *no_record
NumInstallTradesWBalance:
  high: "You are repaying too many instalment loans: {value}."
  -8: Your credit record has no instalment loan that we can assess.
  -9: *no_record
NumBank2NatlTradesWHighUtilization:
  high: "Too many of your bank cards or credit lines are near their limit: {value}."
  -8: Your credit record has no bank card or credit line that we can assess.
  -9: *no_record
PercentTradesWBalance:
  high: "You owe money on too many of your accounts: {value}%."
  -8: The credit bureau could not tell us on how many of your accounts you owe money.
  -9: *no_record
