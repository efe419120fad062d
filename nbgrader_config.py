"""nbgrader's settings for the labs. Run nbgrader in this folder; book/teaching.md says how."""

c = get_config()  # noqa: F821

# All that nbgrader writes stays outside notebooks/, so that `recourse-book init` never copies it.
c.CourseDirectory.source_directory = "notebooks/labs"

# Seconds a cell. The first import of torch can take longer than the default of 30.
c.Execute.timeout = 120
c.Execute.shutdown_kernel = "immediate"  # torch is slow to tidy up

# Only an error fails a check. By default a mere warning would, though the student saw it pass.
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = r"[\s\S]"
