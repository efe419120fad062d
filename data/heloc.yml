# What HELOC's columns mean, and what an applicant can do about them. A trade is an account.
target: RiskPerformance
favourable: Good

plain_names:
  ExternalRiskEstimate: Bureau score
  MSinceOldestTradeOpen: Age of oldest account, months
  MSinceMostRecentTradeOpen: Age of newest account, months
  AverageMInFile: Average age of accounts, months
  NumSatisfactoryTrades: Accounts in good standing
  NumTrades60Ever2DerogPubRec: Accounts ever 60 days late
  NumTrades90Ever2DerogPubRec: Accounts ever 90 days late
  PercentTradesNeverDelq: Accounts never late, %
  MSinceMostRecentDelq: Months since last late payment
  MaxDelq2PublicRecLast12M: Worst delinquency in a year, grade (higher is better)
  MaxDelqEver: Worst delinquency ever, grade (higher is better)
  NumTotalTrades: Accounts in all
  NumTradesOpeninLast12M: Accounts opened in a year
  PercentInstallTrades: Instalment loans, % of accounts
  MSinceMostRecentInqexcl7days: Months since last credit inquiry
  NumInqLast6M: Inquiries in 6 months
  NumInqLast6Mexcl7days: Inquiries in 6 months, before last week
  NetFractionRevolvingBurden: Credit used, % of limit
  NetFractionInstallBurden: Instalment debt left, % of loans
  NumRevolvingTradesWBalance: Revolving accounts with a balance
  NumInstallTradesWBalance: Instalment loans with a balance
  NumBank2NatlTradesWHighUtilization: Bank accounts near their limit
  PercentTradesWBalance: Accounts with a balance, %

special_codes:
  -9: no bureau record
  -8: no usable accounts or inquiries
  -7: no late payment on record
other_meanings:
  # Only two columns hold -7. In this one, 1,071 of its 1,855 rows count a recent inquiry.
  MSinceMostRecentInqexcl7days:
    -7: the bureau gives no date

constraints:
  better:
    # As FICO's data dictionary has them.
    ExternalRiskEstimate: higher
    MSinceOldestTradeOpen: higher
    MSinceMostRecentTradeOpen: higher
    AverageMInFile: higher
    NumSatisfactoryTrades: higher
    PercentTradesNeverDelq: higher
    MSinceMostRecentDelq: higher
    MaxDelq2PublicRecLast12M: higher
    MaxDelqEver: higher
    MSinceMostRecentInqexcl7days: higher
    NumTrades60Ever2DerogPubRec: lower
    NumTrades90Ever2DerogPubRec: lower
    NumTradesOpeninLast12M: lower
    NumInqLast6M: lower
    NumInqLast6Mexcl7days: lower
    NetFractionRevolvingBurden: lower
    NetFractionInstallBurden: lower
    NumBank2NatlTradesWHighUtilization: lower
    # It gives none for these three, so they are the book's own choice.
    NumRevolvingTradesWBalance: lower
    NumInstallTradesWBalance: lower
    PercentTradesWBalance: lower
  actions:
    - name: wait
      effect: recourse_book.data.heloc_actions:wait
      most: 36
      label: Wait, months
      says: Wait {n} month{s}, paying on time and applying for no credit
    - name: clear_accounts
      effect: recourse_book.data.heloc_actions:clear_accounts
      most: 32
      up_to: NumRevolvingTradesWBalance
      label: Clear revolving accounts
      says: Clear the balance on {n} of your cards or other revolving accounts
    - name: pay_off_loans
      effect: recourse_book.data.heloc_actions:pay_off_loans
      most: 23
      up_to: NumInstallTradesWBalance - 1
      label: Pay off instalment loans
      says: Pay off {n} of your instalment loans, starting with the least repaid
  frozen:
    - ExternalRiskEstimate
    - NumTrades60Ever2DerogPubRec
    - NumTrades90Ever2DerogPubRec
    - PercentTradesNeverDelq
    - MaxDelqEver
    - NumSatisfactoryTrades
    - NumTotalTrades
    - PercentInstallTrades
  # The directions of what actions move matter to someone who lifts those actions.
  increase_only:
    - MSinceOldestTradeOpen
    - MSinceMostRecentTradeOpen
    - AverageMInFile
    - MSinceMostRecentDelq
    - MaxDelq2PublicRecLast12M
    - MSinceMostRecentInqexcl7days
  decrease_only:
    - NumTradesOpeninLast12M
    - NumInqLast6M
    - NetFractionRevolvingBurden
    - NetFractionInstallBurden
    - NumRevolvingTradesWBalance
    - NumInstallTradesWBalance
    - NumBank2NatlTradesWHighUtilization
    - PercentTradesWBalance
  rules:
    - &near_limit NumBank2NatlTradesWHighUtilization <= NumRevolvingTradesWBalance
    - &no_balance "if NumRevolvingTradesWBalance <= 0: NetFractionRevolvingBurden <= 0"
    - &in_use NetFractionRevolvingBurden >= 6 * NumBank2NatlTradesWHighUtilization
    - &few_others NetFractionRevolvingBurden >= 16 * NumBank2NatlTradesWHighUtilization
      - 5 * NumRevolvingTradesWBalance
    - &many_balances NumRevolvingTradesWBalance <= 2 + 3 * NetFractionRevolvingBurden
    - &inquiries NumInqLast6Mexcl7days <= NumInqLast6M
  says:
    NetFractionRevolvingBurden:
      Bring the credit that you use from {before}% of your limit down to {after:%}
    NumBank2NatlTradesWHighUtilization:
      Bring your bank accounts near their limit down from {before} to {after}
    NetFractionInstallBurden:
      Pay what you owe on instalment loans down from {before}% of the sum borrowed to {after:%}
  reasons:
    wait: Time passes for all of a record at once.
    clear_accounts: An account that is cleared no longer counts as having a balance.
    pay_off_loans: >-
      A loan that is paid off leaves both the debt and the sum borrowed, so it earns no fall in the
      share left: its median is 71 to 75%, however many loans a record has paid off. To start with
      the least repaid keeps that share from rising.

    ExternalRiskEstimate: The bureau computes it; nobody can set it.
    NumTrades60Ever2DerogPubRec: &past The past cannot be rewritten.
    NumTrades90Ever2DerogPubRec: *past
    PercentTradesNeverDelq: *past
    MaxDelqEver: *past
    NumSatisfactoryTrades: &opened
      It changes only with new accounts, which are poor advice to someone just refused.
    NumTotalTrades: *opened
    PercentInstallTrades: *opened

    MSinceOldestTradeOpen: &grows It grows by waiting.
    MSinceMostRecentTradeOpen: *grows
    AverageMInFile: *grows
    MSinceMostRecentDelq: *grows
    MaxDelq2PublicRecLast12M: *grows
    MSinceMostRecentInqexcl7days: *grows

    NumTradesOpeninLast12M: &fades It falls by waiting, and more applications are poor advice.
    NumInqLast6M: *fades
    NetFractionRevolvingBurden: &debt Debt can be paid down; nobody should be told to owe more.
    NetFractionInstallBurden: *debt
    NumRevolvingTradesWBalance: *debt
    NumInstallTradesWBalance: *debt
    NumBank2NatlTradesWHighUtilization: *debt
    PercentTradesWBalance: *debt

    *near_limit : An account that is near its limit has a balance.
    *no_balance : With no balance left, no credit is in use.
    *in_use : Accounts near their limit use credit. Of 9,282 records, 166 break this.
    *few_others : They use more where there are few other balances. Of 9,282 records, 130 break this.
    *many_balances : Three balances or more do not round to nothing. Of 9,685 records, 63 break this.
    *inquiries : It counts a part of the same inquiries.

wording:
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
