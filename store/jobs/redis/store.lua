-- The Redis job store. Each call is one operation, which store.c names. A script is never rolled back, so an operation
-- makes every check that can refuse it before its first write.
--
--   <queue>                       list of ready jobs, as Datashare keeps it
--   <report>                      hash of path to status code, as Datashare keeps it
--   ds:details:<report>           hash of path to the code and what Docsieve adds to it
--   ds:writers:<report>           set of the projects that wrote to the report
--   ds:leases                     sorted set of owners, by the millisecond at which their lease ends
--   ds:owner:<owner>              hash: its project, roles, and last change with its reply
--   ds:held:<owner>               hash of token to list, NUL and payload
--   ds:claimed, ds:fillers        hashes of list to its number of claims, and to the named project that fills it
--   ds:pushers                    hash of list to the project whose jobs it holds, or '' if they may be another's too
--   ds:token                      the last token
--   ds:project:<project>          format and identity of the project's store, and under this prefix:
--     :queues, :tables            sets of the names that it has used
--     :rows:<table>, :keys:<table>  a table as a hash, and its keys in order
--     :queue:<queue>              stands in for a list that another project left unread

local call = redis.call
local FORMAT = 1
local LEASE_MILLISECONDS = 20000
local MEMORY_OF_THE_DEAD_SECONDS = 7 * 24 * 3600
local GRACE_MILLISECONDS = 5000
local PAGE = 1000

local position = 0
local function argument()
  position = position + 1
  return ARGV[position]
end
local function number() return tonumber(argument()) end
local function optional() -- a flag, then the value if it is set
  return argument() == '1' and argument()
end
local function more() return position < #ARGV end

local operation, project, named, identity, owner = argument(), argument(), argument() == '1', argument(), argument()
local change, last_confirmed = number(), number()
local home, owner_key, held_key = 'ds:project:' .. project, 'ds:owner:' .. owner, 'ds:held:' .. owner

local time = call('TIME')
local microseconds = time[1] * 1000000 + time[2]
local milliseconds = math.floor(microseconds / 1000)

local function decimal(value) return string.format('%d', value) end
local function starts(text, prefix) return text:sub(1, #prefix) == prefix end
local function ends(text, suffix) return text:sub(-#suffix) == suffix end
local function refuse(message) error({refusal = 'REFUSED ' .. message}) end

local function expect_type(key, wanted)
  local found = call('TYPE', key).ok
  if found ~= 'none' and found ~= wanted then
    refuse(key .. ' is a ' .. found .. ', not a ' .. wanted .. '; choose another --queueName or --reportName')
  end
end

local function add_to_field(key, field, amount)
  if call('HINCRBY', key, field, amount) == 0 then call('HDEL', key, field) end
end

-- Owners

-- When the server has been away, every lease has run out. An owner that finds its own so gives the others time to return.
local own_lease = tonumber(call('ZSCORE', 'ds:leases', owner) or milliseconds)
local grace = own_lease < milliseconds and milliseconds + GRACE_MILLISECONDS or
  tonumber(call('HGET', owner_key, 'grace') or 0)
local earliest_live_lease = grace > milliseconds and 1 or milliseconds

local function count_owners(role, queue, of_project)
  local count = 0
  for _, other in ipairs(call('ZRANGEBYSCORE', 'ds:leases', earliest_live_lease, '+inf')) do
    local fields = call('HMGET', 'ds:owner:' .. other, role .. queue, 'project')
    if other ~= owner and fields[1] and (not of_project or fields[2] == of_project) then count = count + 1 end
  end
  return count
end

local function split_claim(claim)
  local nul = claim:find('\0', 1, true)
  return claim:sub(1, nul - 1), claim:sub(nul + 1)
end

-- In the order of their tokens.
local function claims_of(owners)
  local claims = {}
  for _, holder in ipairs(owners) do
    local held = call('HGETALL', 'ds:held:' .. holder)
    for i = 1, #held, 2 do
      local list, payload = split_claim(held[i + 1])
      claims[#claims + 1] = {token = tonumber(held[i]), holder = holder, list = list, payload = payload}
    end
  end
  table.sort(claims, function(a, b) return a.token < b.token end)
  return claims
end

local function all_owners() return call('ZRANGE', 'ds:leases', 0, -1) end
local function all_claims() return claims_of(all_owners()) end

-- Queues

local function claimed(list) return tonumber(call('HGET', 'ds:claimed', list) or 0) end
local function has_jobs(list) return call('LLEN', list) > 0 or claimed(list) > 0 end

-- The list that holds this project's jobs of a queue, and the project that has the queue's own list, if that is another.
local function list_of(queue)
  expect_type(queue, 'list')
  local filler, private = call('HGET', 'ds:fillers', queue), home .. ':queue:' .. queue
  local taken = filler and filler ~= project and
    (has_jobs(queue) or count_owners('producer:', queue, filler) + count_owners('consumer:', queue, filler) > 0)
  return (taken or has_jobs(private)) and private or queue, taken and filler
end

-- INDEX fills :nlp whether or not anyone will read it, so what is left there must not stop the next project.
local function usable_list_of(queue)
  local list, other = list_of(queue)
  if other and not ends(queue, ':nlp') then
    refuse(queue .. ' holds the work of project ' .. other .. '; give each project its own --queueName')
  end
  return list
end

-- A task in :batchnlp names its project, so any project may push it and any worker take it.
local function adopt(queue, list)
  call('SADD', home .. ':queues', queue)
  if list ~= queue or ends(queue, ':batchnlp') then return end
  if named then
    call('HSET', 'ds:fillers', queue, project)
  elseif call('HGET', 'ds:fillers', queue) ~= project then
    call('HDEL', 'ds:fillers', queue)
  end
end

-- Tables, of two kinds with the same functions

local function plain_table(name)
  local rows, keys = home .. ':rows:' .. name, home .. ':keys:' .. name
  local this = {}
  function this.register() call('SADD', home .. ':tables', name) end
  function this.size() return call('HLEN', rows) end
  function this.get(key) return call('HGET', rows, key) end
  function this.put(key, value)
    if call('HSET', rows, key, value) == 1 then call('ZADD', keys, 0, key) end
  end
  function this.delete(key)
    if call('HDEL', rows, key) == 1 then call('ZREM', keys, key) end
  end
  function this.clear() call('UNLINK', rows, keys) end
  -- The cursor for the next page, or '' after the last, and this page's keys.
  function this.page(prefix, cursor)
    local last = #prefix
    while prefix:byte(last) == 255 do last = last - 1 end
    local beyond = last == 0 and '+' or '(' .. prefix:sub(1, last - 1) .. string.char(prefix:byte(last) + 1)
    local page = call('ZRANGEBYLEX', keys, cursor == '' and '[' .. prefix or cursor, beyond, 'LIMIT', 0, PAGE)
    return #page == PAGE and '(' .. page[#page] or '', page
  end
  function this.fault()
    return this.size() ~= call('ZCARD', keys) and name .. ': its rows and its ordered keys differ in number'
  end
  return this
end

local STATUS_CODES = {
  SUCCESS = '0', FAILURE_NOT_FOUND = '1', FAILURE_UNREADABLE = '2', FAILURE_NOT_DECRYPTED = '3',
  FAILURE_NOT_PARSED = '4', FAILURE_UNKNOWN = '8', FAILURE_NOT_SAVED = '9', FAILURE_FATAL = '10',
  FAILURE_TIMEOUT = '11',
}

local function report_table(name)
  local codes = name:sub(#'report/' + 1)
  local details = 'ds:details:' .. codes
  local this = {writers = 'ds:writers:' .. codes}
  expect_type(codes, 'hash')
  function this.register()
    call('SADD', home .. ':tables', name)
    call('SADD', this.writers, project)
  end
  function this.size() return call('HLEN', codes) end
  function this.get(key)
    local code = call('HGET', codes, key)
    local whole = code and call('HGET', details, key)
    if whole and starts(whole, code .. '\0') then return whole end
    -- Datashare may write a status by name, and an exception after it.
    return code and (code:match('^%d+') or STATUS_CODES[code:match('^[%u_]*')] or STATUS_CODES.FAILURE_UNKNOWN)
  end
  function this.put(key, value)
    local nul = value:find('\0', 1, true)
    call('HSET', codes, key, nul and value:sub(1, nul - 1) or value)
    if nul then call('HSET', details, key, value) else call('HDEL', details, key) end
  end
  function this.delete(key)
    call('HDEL', codes, key)
    call('HDEL', details, key)
  end
  function this.clear() call('UNLINK', codes, details) end
  function this.page(prefix, cursor)
    local found, page = call('HSCAN', codes, cursor == '' and 0 or cursor, 'COUNT', PAGE), {}
    for i = 1, #found[2], 2 do
      if starts(found[2][i], prefix) then page[#page + 1] = found[2][i] end
    end
    return found[1] == '0' and '' or found[1], page
  end
  function this.fault() return false end
  return this
end

local function table_named(name) return starts(name, 'report/') and report_table(name) or plain_table(name) end

local function delete_prefix(rows, prefix)
  if prefix == '' then return rows.clear() end
  local cursor, page = '', nil
  repeat
    cursor, page = rows.page(prefix, cursor)
    for _, key in ipairs(page) do rows.delete(key) end
  until cursor == ''
end

-- The project's names, with those that Datashare uses by default: what it left is picked up.
local function own_names()
  local queues, tables = {}, {['report/extract:report:' .. project] = true}
  for _, stage in ipairs({'deduplicate', 'index', 'categorize', 'nlp', 'artifact'}) do
    queues['extract:queue:' .. stage] = true
  end
  for _, name in ipairs(call('SMEMBERS', home .. ':queues')) do queues[name] = true end
  for _, name in ipairs(call('SMEMBERS', home .. ':tables')) do tables[name] = true end
  return queues, tables
end

-- Operations. Each returns a flat list of strings, or nothing.

local operations = {}

-- Returns the store's identity, and a second word if the server may drop keys to save memory.
function operations.open()
  call('SETNX', home, FORMAT .. ' ' .. owner)
  local stored = call('GET', home)
  local format = tonumber(stored:match('^%d+'))
  if format > FORMAT then
    refuse('the job store of ' .. project .. ' has format ' .. format .. ', and this Docsieve reads format ' ..
      FORMAT .. '; upgrade it')
  end
  local memory = redis.pcall('INFO', 'memory')
  local evicts = type(memory) == 'string' and memory:find('maxmemory_policy:allkeys') and not memory:find('maxmemory:0\r')
  return {stored, evicts and 'evicts' or nil}
end

function operations.close()
  call('DEL', owner_key)
  if call('EXISTS', held_key) == 1 then call('ZADD', 'ds:leases', 0, owner) else call('ZREM', 'ds:leases', owner) end
end

-- Every change renews the lease.
function operations.renew() end

operations.owners = all_owners

function operations.announce()
  local queue, role, active = argument(), argument(), argument() == '1'
  if active then
    adopt(queue, usable_list_of(queue))
    call('HSET', owner_key, role .. queue, 1)
  else
    call('HDEL', owner_key, role .. queue)
  end
end

function operations.stat()
  local queue = argument()
  local list = list_of(queue)
  local only = list ~= queue and project
  return {decimal(call('LLEN', list)), decimal(claimed(list)), decimal(count_owners('producer:', queue, only)),
    decimal(count_owners('consumer:', queue, only))}
end

-- Returns the first token, then the payloads, whose tokens follow one another.
function operations.claim()
  local list, count = usable_list_of(argument()), math.min(number(), PAGE)
  local payloads = count > 0 and call('LRANGE', list, 0, count - 1) or {}
  if #payloads == 0 then return end
  local token = math.max(microseconds, tonumber(call('GET', 'ds:token') or 0) + 1)
  local reply, held = {decimal(token)}, {}
  for _, payload in ipairs(payloads) do
    if payload ~= 'POISON' then -- the end marker of older Datashare versions
      held[#held + 1] = decimal(token + #reply - 1)
      held[#held + 1] = list .. '\0' .. payload
      reply[#reply + 1] = payload
    end
  end
  call('SET', 'ds:token', decimal(token + #payloads))
  if #held > 0 then call('HSET', held_key, unpack(held)) end
  add_to_field('ds:claimed', list, #reply - 1)
  call('LTRIM', list, #payloads, -1)
  return reply
end

-- The arguments are owners that are known to be dead, though their lease runs.
function operations.reclaim()
  while more() do call('ZADD', 'ds:leases', 'XX', 0, argument()) end
  call('ZADD', 'ds:leases', 'XX', milliseconds + LEASE_MILLISECONDS, owner)
  local dead = call('ZRANGEBYSCORE', 'ds:leases', '-inf', '(' .. decimal(earliest_live_lease))
  local claims = claims_of(dead)
  for i = #claims, 1, -1 do
    call('LPUSH', claims[i].list, claims[i].payload)
    add_to_field('ds:claimed', claims[i].list, -1)
  end
  for _, other in ipairs(dead) do
    call('DEL', 'ds:held:' .. other)
    call('ZREM', 'ds:leases', other)
    call('EXPIRE', 'ds:owner:' .. other, MEMORY_OF_THE_DEAD_SECONDS)
  end
end

local function read_outcomes(lists, tables)
  local function queue()
    local name = argument()
    lists[name] = lists[name] or usable_list_of(name)
    return lists[name]
  end
  local function rows()
    local name = argument()
    tables[name] = tables[name] or table_named(name)
    return tables[name]
  end
  local outcomes = {}
  while more() do
    local outcome = {token = argument(), fate = argument()}
    if outcome.fate == 'keep' then outcome.list, outcome.payload = queue(), argument() end
    for i = 1, number() do
      local step = {kind = argument()}
      if step.kind == 'push' then
        step.list, step.value = queue(), argument()
      else
        step.rows, step.key, step.value = rows(), argument(), optional()
      end
      if step.kind == 'count' then step.amount, step.list = number(), step.value and queue() end
      outcome[i] = step
    end
    outcomes[#outcomes + 1] = outcome
  end
  return outcomes
end

local steps = {}
function steps.push(step) call('RPUSH', step.list, step.value) end
function steps.put(step) step.rows.put(step.key, step.value) end
function steps.delete(step) step.rows.delete(step.key) end
function steps.delete_prefix(step) delete_prefix(step.rows, step.key) end
function steps.require() end
function steps.count(step)
  local total = (tonumber(step.rows.get(step.key) or 0) or 0) + step.amount
  if total ~= 0 then return step.rows.put(step.key, decimal(total)) end
  step.rows.delete(step.key)
  if step.value then steps.push(step) end
end

-- Returns a letter: applied, stale or unmet.
local function apply(outcome, claims, released)
  local list, payload
  if outcome.token ~= '0' then
    local claim = call('HGET', held_key, outcome.token)
    if not claim then return 's' end
    list, payload = split_claim(claim)
    call('HDEL', held_key, outcome.token)
    claims[list] = (claims[list] or 0) - 1
  end
  for _, step in ipairs(outcome) do
    if step.kind == 'require' and step.rows.get(step.key) ~= step.value then return 'u' end
  end
  for _, step in ipairs(outcome) do steps[step.kind](step) end
  if list and outcome.fate == 'keep' then
    call('HSET', held_key, outcome.token, outcome.list .. '\0' .. outcome.payload)
    claims[outcome.list] = (claims[outcome.list] or 0) + 1
  elseif list and outcome.fate == 'release' then
    released[#released + 1] = {token = tonumber(outcome.token), list = list, payload = payload}
  end
  return 'a'
end

function operations.commit()
  local lists, tables, claims, released, results = {}, {}, {}, {}, {}
  local outcomes = read_outcomes(lists, tables)
  for queue, list in pairs(lists) do
    adopt(queue, list)
    local all_ours = not has_jobs(list) or call('HGET', 'ds:pushers', list) == project
    call('HSET', 'ds:pushers', list, all_ours and project or '')
  end
  for _, rows in pairs(tables) do rows.register() end
  for i, outcome in ipairs(outcomes) do results[i] = apply(outcome, claims, released) end
  for list, amount in pairs(claims) do add_to_field('ds:claimed', list, amount) end
  table.sort(released, function(a, b) return a.token > b.token end)
  for _, job in ipairs(released) do call('LPUSH', job.list, job.payload) end
  return {table.concat(results)}
end

function operations.reserve()
  local rows, holders = table_named(argument()), {}
  rows.register()
  while more() do
    local key, value, replaces = argument(), argument(), optional()
    local holder = rows.get(key)
    if holder == replaces then holder = false end
    if not holder then rows.put(key, value) end
    holders[#holders + 1] = holder
  end
  return holders
end

function operations.get()
  local rows, values = table_named(argument()), {}
  while more() do values[#values + 1] = rows.get(argument()) end
  return values
end

-- Returns the next cursor, then keys and values.
function operations.scan()
  local rows = table_named(argument())
  local cursor, page = rows.page(argument(), argument())
  local reply = {cursor}
  for i, key in ipairs(page) do reply[2 * i], reply[2 * i + 1] = key, rows.get(key) end
  return reply
end

-- Returns the next cursor, then tokens and payloads.
function operations.scan_queue()
  local list, start = list_of(argument()), number() or 0
  local page = call('LRANGE', list, start, start + PAGE - 1)
  local reply = {#page == PAGE and decimal(start + PAGE) or ''}
  local function add(token, payload) reply[#reply + 1], reply[#reply + 2] = decimal(token), payload end
  for _, claim in ipairs(start == 0 and all_claims() or {}) do
    if claim.list == list then add(claim.token, claim.payload) end
  end
  for _, payload in ipairs(page) do add(0, payload) end
  return reply
end

function operations.remove_jobs()
  local list, payload = list_of(argument()), optional()
  if payload then return {decimal(call('LREM', list, 0, payload))} end
  local count = call('LLEN', list)
  call('UNLINK', list)
  return {decimal(count)}
end

-- Returns kind, name, size and claims.
function operations.list()
  local queues, tables = own_names()
  local reply = {}
  local function add(kind, name, size, claims)
    if size + claims == 0 then return end
    for _, field in ipairs({kind, name, decimal(size), decimal(claims)}) do reply[#reply + 1] = field end
  end
  for name in pairs(queues) do
    local list = list_of(name)
    add('queue', name, call('LLEN', list), claimed(list))
  end
  for name in pairs(tables) do add('table', name, table_named(name).size(), 0) end
  return reply
end

function operations.check()
  local queues, tables = own_names()
  local faults, held = {}, {}
  for _, claim in ipairs(all_claims()) do held[claim.list] = (held[claim.list] or 0) + 1 end
  for name in pairs(queues) do
    local list = list_of(name)
    if claimed(list) ~= (held[list] or 0) then
      faults[#faults + 1] = name .. ': ' .. claimed(list) .. ' claims are recorded, but it has ' .. (held[list] or 0)
    end
  end
  for name in pairs(tables) do faults[#faults + 1] = table_named(name).fault() or nil end
  return faults
end

function operations.compact() redis.pcall('MEMORY', 'PURGE') end

function operations.erase()
  local queues, tables = own_names()
  local lists = {}
  for name in pairs(tables) do tables[name] = table_named(name) end
  for _, queue in ipairs(call('SMEMBERS', home .. ':queues')) do
    lists[home .. ':queue:' .. queue] = true
    lists[queue] = call('HGET', 'ds:pushers', queue) == project or nil
    if call('HGET', 'ds:fillers', queue) == project then call('HDEL', 'ds:fillers', queue) end
  end
  -- The queues of Datashare's web interface, whose names hold the project and a number.
  for _, list in ipairs(call('KEYS', 'extract:queue:' .. project .. ':[0-9-]*')) do lists[list] = true end
  -- Older versions of it used the project alone, which can also be a stage's name.
  local bare = 'extract:queue:' .. project
  if not queues[bare] and project ~= 'batchnlp' and call('TYPE', bare).ok == 'list' then lists[bare] = true end

  for _, claim in ipairs(all_claims()) do
    if lists[claim.list] then call('HDEL', 'ds:held:' .. claim.holder, decimal(claim.token)) end
  end
  for list in pairs(lists) do
    call('UNLINK', list)
    call('HDEL', 'ds:claimed', list)
    call('HDEL', 'ds:pushers', list)
  end
  for _, rows in pairs(tables) do
    if rows.writers then call('SREM', rows.writers, project) end
    if not rows.writers or call('EXISTS', rows.writers) == 0 then rows.clear() end
  end
  call('DEL', home, home .. ':queues', home .. ':tables')
end

-- An owner numbers its changes. One that it sends again, having lost the reply, gets that reply and is not repeated.
local function run_change()
  local last = call('HMGET', owner_key, 'change', 'reply')
  local last_change = tonumber(last[1] or 0)
  if last_change < last_confirmed then
    return redis.error_reply('LOST it has forgotten recent work; turn its AOF on, and run the command again')
  end
  if last_change >= change then return cmsgpack.unpack(last[2]) end
  local reply = operations[operation]() or {}
  call('HSET', owner_key, 'project', project, 'grace', grace, 'change', change, 'reply', cmsgpack.pack(reply))
  call('PERSIST', owner_key)
  call('ZADD', 'ds:leases', milliseconds + LEASE_MILLISECONDS, owner)
  return reply
end

local function run()
  if operation ~= 'open' and operation ~= 'close' and call('GET', home) ~= identity then
    return redis.error_reply('LOST the job store of ' .. project .. ' has vanished; run the command again from SCAN')
  end
  return change > 0 and run_change() or operations[operation]() or {}
end

local succeeded, result = pcall(run)
if succeeded then return result end
return redis.error_reply(type(result) == 'table' and (result.refusal or result.err) or result)
