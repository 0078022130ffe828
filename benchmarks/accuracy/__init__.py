"""How accurate the matchers are, and whether the rates that they state come true."""
