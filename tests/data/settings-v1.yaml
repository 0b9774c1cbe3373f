version: 1
demo: true
namespace: llm-research
output: name
request-timeout: 30s
as-group: [a, b]
