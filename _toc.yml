format: jb-book
root: index
parts:
  - caption: Foundations
    numbered: 1
    chapters:
      - file: notebooks/counterfactuals
      - file: notebooks/data
      - file: notebooks/classifier
  - caption: Recourse with preferences
    numbered: 1
    chapters:
      - file: notebooks/wachter
      - file: notebooks/preferences
      - file: notebooks/results
  - caption: More methods, and how to judge them
    numbered: 1
    chapters:
      - file: notebooks/wachter_original
      - file: notebooks/dice
      - file: notebooks/metrics
      - file: notebooks/limits
  - caption: Guarantees
    numbered: 1
    chapters:
      - file: notebooks/ordered
      - file: notebooks/exact
      - file: notebooks/trees
  - caption: A real lender, a real person
    numbered: 1
    chapters:
      - file: notebooks/causes
      - file: notebooks/costs
      - file: notebooks/asking
      - file: notebooks/lasting
      - file: notebooks/fairness
  - caption: In practice
    numbered: 1
    chapters:
      - file: notebooks/league
      - file: notebooks/advise
      - file: notebooks/own_data
  - caption: Beyond tables
    numbered: 1
    chapters:
      - file: notebooks/text
  - caption: In the classroom
    numbered: 1
    chapters:
      - file: notebooks/explorer
      - file: notebooks/interview
      - file: notebooks/questionnaire
      - file: notebooks/user_study
  - caption: Tools
    numbered: 1
    chapters:
      - file: notebooks/new_method
      - file: notebooks/sweeps
      - file: notebooks/speed
  - caption: Without the package
    numbered: 1
    chapters:
      - file: notebooks/from_scratch
  - caption: Reference
    chapters:
      - file: book/teaching
      - file: book/recipes
      - file: book/glossary
      - file: book/notation
      - file: book/related_work
      - file: book/parameters
      - file: book/tables
      - file: book/models
      - file: book/letters
      - file: book/commands
      - file: book/api
      - file: CHANGELOG
      - file: book/contributing
      - file: book/bibliography
