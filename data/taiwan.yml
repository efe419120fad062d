# The Taiwan cards, described as a lender describes a table. README.md explains the codes.
# To try it, unpack the table:  recourse-book advise today.csv -f taiwan.yml -p dataset taiwan.csv
dataset: taiwan.csv.gz
target: default_payment_next_month
favourable: 0
ignore: [ID]
kinds: {SEX: unordered, EDUCATION: unordered, MARRIAGE: unordered}
# The reader would take their -1 and -2 for codes that nothing moves, and the window must move them.
lift: [PAY_0, PAY_2, PAY_3, PAY_4, PAY_5, PAY_6]

plain_names:
  LIMIT_BAL: Credit limit, NT$
  SEX: Sex (1 male, 2 female)
  EDUCATION: Education, code
  MARRIAGE: Marital status (1 married, 2 single)
  AGE: Age, years
  PAY_0: Months late, latest month
  PAY_2: Months late, 1 month before
  PAY_3: Months late, 2 months before
  PAY_4: Months late, 3 months before
  PAY_5: Months late, 4 months before
  PAY_6: Months late, 5 months before
  BILL_AMT1: Bill, latest month, NT$
  BILL_AMT2: Bill, 1 month before, NT$
  BILL_AMT3: Bill, 2 months before, NT$
  BILL_AMT4: Bill, 3 months before, NT$
  BILL_AMT5: Bill, 4 months before, NT$
  BILL_AMT6: Bill, 5 months before, NT$
  PAY_AMT1: Payment, latest month, NT$
  PAY_AMT2: Payment, 1 month before, NT$
  PAY_AMT3: Payment, 2 months before, NT$
  PAY_AMT4: Payment, 3 months before, NT$
  PAY_AMT5: Payment, 4 months before, NT$
  PAY_AMT6: Payment, 5 months before, NT$

constraints:
  # The book's own choice: the table's maker gives no directions.
  better:
    LIMIT_BAL: higher
    PAY_0: lower
    PAY_2: lower
    PAY_3: lower
    PAY_4: lower
    PAY_5: lower
    PAY_6: lower
    BILL_AMT1: lower
    BILL_AMT2: lower
    BILL_AMT3: lower
    BILL_AMT4: lower
    BILL_AMT5: lower
    BILL_AMT6: lower
    PAY_AMT1: higher
    PAY_AMT2: higher
    PAY_AMT3: higher
    PAY_AMT4: higher
    PAY_AMT5: higher
    PAY_AMT6: higher
  actions:
    - name: pay_on_time
      most: 6
      label: Pay on time, months
      says: >-
        Pay on time for {n} month{s}, and add nothing to the card. Each month, pay any interest and
        5% of today's balance. In the first, add another 5% for each month that you are behind
      # Each month moves the window along. A list has the new value after 1 month, after 2, and so
      # on: an old month's while there is one to take, and from then on a new month's.
      effect:
        PAY_0: [0]
        PAY_2: [PAY_0, 0]
        PAY_3: [PAY_2, PAY_0, 0]
        PAY_4: [PAY_3, PAY_2, PAY_0, 0]
        PAY_5: [PAY_4, PAY_3, PAY_2, PAY_0, 0]
        PAY_6: [PAY_5, PAY_4, PAY_3, PAY_2, PAY_0, 0]
        BILL_AMT1:
          - BILL_AMT1 - 0.05 * max(BILL_AMT1, 0) * (max(PAY_0, 0) + n)
        BILL_AMT2:
          - BILL_AMT1
          - BILL_AMT1 - 0.05 * max(BILL_AMT1, 0) * (max(PAY_0, 0) + n - 1)
        BILL_AMT3:
          - BILL_AMT2
          - BILL_AMT1
          - BILL_AMT1 - 0.05 * max(BILL_AMT1, 0) * (max(PAY_0, 0) + n - 2)
        BILL_AMT4:
          - BILL_AMT3
          - BILL_AMT2
          - BILL_AMT1
          - BILL_AMT1 - 0.05 * max(BILL_AMT1, 0) * (max(PAY_0, 0) + n - 3)
        BILL_AMT5:
          - BILL_AMT4
          - BILL_AMT3
          - BILL_AMT2
          - BILL_AMT1
          - BILL_AMT1 - 0.05 * max(BILL_AMT1, 0) * (max(PAY_0, 0) + n - 4)
        BILL_AMT6:
          - BILL_AMT5
          - BILL_AMT4
          - BILL_AMT3
          - BILL_AMT2
          - BILL_AMT1
          - BILL_AMT1 - 0.05 * max(BILL_AMT1, 0) * (max(PAY_0, 0) + n - 5)
        PAY_AMT1:
          - &first 0.05 * max(BILL_AMT1, 0) * (max(PAY_0, 0) + 1)
          - &later 0.05 * max(BILL_AMT1, 0)
        PAY_AMT2: [PAY_AMT1, *first, *later]
        PAY_AMT3: [PAY_AMT2, PAY_AMT1, *first, *later]
        PAY_AMT4: [PAY_AMT3, PAY_AMT2, PAY_AMT1, *first, *later]
        PAY_AMT5: [PAY_AMT4, PAY_AMT3, PAY_AMT2, PAY_AMT1, *first, *later]
        PAY_AMT6: [PAY_AMT5, PAY_AMT4, PAY_AMT3, PAY_AMT2, PAY_AMT1, *first]
    - name: pay_extra
      most: 6
      label: Pay extra, twentieths of the balance
      says: In the last of those months, pay an extra {n} twentieth{s} of today's balance
      effect:
        BILL_AMT1: BILL_AMT1 - 0.05 * max(BILL_AMT1, 0) * n
        PAY_AMT1: PAY_AMT1 + 0.05 * max(BILL_AMT1, 0) * n
  rules:
    - &takes_a_month pay_extra <= 6 * pay_on_time
  bounds: {pay_on_time: [2, 6]}
  protected: [SEX, MARRIAGE, AGE]
  frozen: [LIMIT_BAL, EDUCATION]
  reasons:
    pay_on_time: The past cannot be edited. A month that is paid on time pushes the oldest one out.
    pay_extra: With the most that the months can ask, this clears the balance and no more.
    LIMIT_BAL: The lender sets it.
    EDUCATION: Nobody takes a degree to get a card, and some of its codes are unexplained.
    *takes_a_month : A payment belongs to a new month. To add it to a past one would edit the past.
    bounds of pay_on_time: One good month does not clear the latest code, in any of the records.

wording:
  LIMIT_BAL:
    format: &money "NT${:,.0f}"
    low: Your credit limit, {value}, is low.
  EDUCATION:
    1: Our scoring counts your education, at graduate school, against you.
    2: Our scoring counts your education, at university, against you.
    3: Our scoring counts your education, at high school, against you.
    category: Our scoring counts the education that we have on record for you against you.
  PAY_0:
    high: In the latest month, you were {value} months behind with your payments.
    1: In the latest month, you were a month behind with your payments.
    0: In the latest month, you were not behind, but our scoring counts how you paid against you.
    -1: In the latest month, you were not behind, but our scoring counts how you paid against you.
    -2: In the latest month, you were not behind, but our scoring counts how you paid against you.
  PAY_2:
    high: One month before the latest, you were {value} months behind with your payments.
    1: One month before the latest, you were a month behind with your payments.
    0: One month before the latest, you were not behind, but our scoring counts how you paid against you.
    -1: One month before the latest, you were not behind, but our scoring counts how you paid against you.
    -2: One month before the latest, you were not behind, but our scoring counts how you paid against you.
  PAY_3:
    high: Two months before the latest, you were {value} months behind with your payments.
    1: Two months before the latest, you were a month behind with your payments.
    0: Two months before the latest, you were not behind, but our scoring counts how you paid against you.
    -1: Two months before the latest, you were not behind, but our scoring counts how you paid against you.
    -2: Two months before the latest, you were not behind, but our scoring counts how you paid against you.
  PAY_4:
    high: Three months before the latest, you were {value} months behind with your payments.
    1: Three months before the latest, you were a month behind with your payments.
    0: Three months before the latest, you were not behind, but our scoring counts how you paid against you.
    -1: Three months before the latest, you were not behind, but our scoring counts how you paid against you.
    -2: Three months before the latest, you were not behind, but our scoring counts how you paid against you.
  PAY_5:
    high: Four months before the latest, you were {value} months behind with your payments.
    1: Four months before the latest, you were a month behind with your payments.
    0: Four months before the latest, you were not behind, but our scoring counts how you paid against you.
    -1: Four months before the latest, you were not behind, but our scoring counts how you paid against you.
    -2: Four months before the latest, you were not behind, but our scoring counts how you paid against you.
  PAY_6:
    high: Five months before the latest, you were {value} months behind with your payments.
    1: Five months before the latest, you were a month behind with your payments.
    0: Five months before the latest, you were not behind, but our scoring counts how you paid against you.
    -1: Five months before the latest, you were not behind, but our scoring counts how you paid against you.
    -2: Five months before the latest, you were not behind, but our scoring counts how you paid against you.
  BILL_AMT1:
    format: *money
    high: In the latest month, your bill of {value} was too high.
  BILL_AMT2:
    format: *money
    high: One month before the latest, your bill of {value} was too high.
  BILL_AMT3:
    format: *money
    high: Two months before the latest, your bill of {value} was too high.
  BILL_AMT4:
    format: *money
    high: Three months before the latest, your bill of {value} was too high.
  BILL_AMT5:
    format: *money
    high: Four months before the latest, your bill of {value} was too high.
  BILL_AMT6:
    format: *money
    high: Five months before the latest, your bill of {value} was too high.
  PAY_AMT1:
    format: *money
    0: In the latest month, you paid nothing.
    low: In the latest month, your payment of {value} was too small.
  PAY_AMT2:
    format: *money
    0: One month before the latest, you paid nothing.
    low: One month before the latest, your payment of {value} was too small.
  PAY_AMT3:
    format: *money
    0: Two months before the latest, you paid nothing.
    low: Two months before the latest, your payment of {value} was too small.
  PAY_AMT4:
    format: *money
    0: Three months before the latest, you paid nothing.
    low: Three months before the latest, your payment of {value} was too small.
  PAY_AMT5:
    format: *money
    0: Four months before the latest, you paid nothing.
    low: Four months before the latest, your payment of {value} was too small.
  PAY_AMT6:
    format: *money
    0: Five months before the latest, you paid nothing.
    low: Five months before the latest, your payment of {value} was too small.
