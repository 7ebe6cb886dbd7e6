"""From enrolment to the last page, for real and simulated participants."""
