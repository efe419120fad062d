"""Sentences, HTML and letters, from a plain `Record` of each applicant. They load on use."""
