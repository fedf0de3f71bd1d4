-- For wrk: one AddScore a request, with the members and scores that rung-bench would pick.
-- Its arguments are the format, "json" or "proto", the number of members, and a seed.
local ffi = require("ffi")
local bodies = {}

function bodies.json(member, score)
  return string.format('{"board":"board","member":"%s","score":%d}', member, score)
end

function bodies.proto(member, score)
  return "\10\5board\18\14" .. member .. "\25" .. ffi.string(ffi.new("double[1]", score), 8)
end

local body, members, head

function init(arguments)
  body, members = bodies[arguments[1]], tonumber(arguments[2])
  math.randomseed(tonumber(arguments[3]))
  head = "POST /rung.v1.LeaderboardService/AddScore HTTP/1.1\r\nHost: 127.0.0.1\r\n"
    .. "Content-Type: application/" .. arguments[1] .. "\r\nContent-Length: "
end

function request()
  local bytes = body(string.format("m:%012d", math.random(members) - 1), math.random(1e9))
  return head .. #bytes .. "\r\n\r\n" .. bytes
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(summary.requests, failed, summary.duration / 1e6)
end
