"""From a user's model to the fields of a `Classifier`. Nothing here loads until it is used."""
