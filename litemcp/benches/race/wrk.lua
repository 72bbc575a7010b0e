wrk.method = "POST"
wrk.body = io.open(os.getenv("BODY_FILE")):read("*a")

-- The last line of the output: calls, microseconds, p99 in microseconds, failures.
function done(summary, latency)
    local errors = summary.errors
    local failures = errors.connect + errors.read + errors.write + errors.status + errors.timeout
    print(string.format("%d %d %d %d", summary.requests, summary.duration, latency:percentile(99), failures))
end
