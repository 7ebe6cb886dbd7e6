"""All that Likewise knows of Prolific. The rest of it sees only the class in `recruiter`."""
