# Why a letter is held. `cause` is said of one letter; `summary` and `remedy` are said of many.
unnamed:
  cause: It names the column “{column}”, which has no plain name, so nobody has looked at it.
  summary: name a column that has no plain name
  remedy: Look at each column, and name it in plain_names.
protected:
  cause: It gives “{column}”, a protected attribute, as a reason.
  summary: give a protected attribute as a reason
  remedy: Fit the model without it, and list it in ignore. Or if the law lets you use it, list it in lawful.
asks_protected:
  cause: It asks for a change to “{column}”, a protected attribute.
  summary: ask for a change to a protected attribute
  remedy: Take it out of lift.
odd_reason:
  cause: Its reason on “{column}” runs against the direction that should help.
  summary: give a reason that runs against better
  remedy: "Use a model that is held to those directions, such as model: monotone."
odd_step:
  cause: Its advice on “{column}” runs against the direction that should help.
  summary: give advice that runs against better
  remedy: "Allow only the better direction, with increase_only or decrease_only, or use model: monotone."
contradiction:
  cause: Its advice moves “{column}” the way that its own reason calls worse.
  summary: give advice that contradicts their own reason
  remedy: "Allow only one direction, with increase_only or decrease_only, or use model: monotone."
undeclared:
  cause: It advises a change to “{column}”, and nobody has declared that a person can make it.
  summary: advise a change that nobody has declared possible
  remedy: Under constraints, put the column in frozen, increase_only, decrease_only, max_change or says.
brittle:
  cause: One step more of “{column}” than it asks for would be refused.
  summary: have to say that one step more would be refused
  remedy: "Ask for more leeway, or use a model that never punishes doing better, such as model: monotone."
no_recipient:
  cause: It has nobody to go to, since “{column}” is empty.
  summary: have no recipient
  remedy: Fill in the row.
