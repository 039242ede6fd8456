package tools

// Fatal marks a failure that test/rerun must not forgive: one outside any test, or of syncgov's own process.
const Fatal = "FATAL, no second run"
