"""The report as SARIF or GitHub annotations. Its JSON form is the route's reply."""
