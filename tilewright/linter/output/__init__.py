"""The report as text, SARIF or GitHub annotations. Its JSON form is the route's reply."""
