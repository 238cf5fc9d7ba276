-- What PGO trains on: another script than lua_work.lua. Prints one checksum.
local function queens(n, row, taken)
  if row > n then return 1 end
  local found = 0
  for column = 1, n do
    local up, down = n + row + column, 4 * n + row - column
    if not (taken[column] or taken[up] or taken[down]) then
      taken[column], taken[up], taken[down] = true, true, true
      found = found + queens(n, row + 1, taken)
      taken[column], taken[up], taken[down] = nil, nil, nil
    end
  end
  return found
end
local sum = queens(9, 1, {})

local Account = {}
Account.__index = Account
function Account:add(amount) self.balance = self.balance + amount end
local accounts = {}
for i = 1, 40000 do
  local account = setmetatable({ name = ("user %d"):format(i * 37 % 9973), balance = 0, log = {} }, Account)
  account:add(i * i % 1009)
  accounts[#accounts + 1] = account
end
table.sort(accounts, function(a, b) return a.balance < b.balance end)

local totals = {}
for _, account in ipairs(accounts) do
  local number = account.name:match("%a+ (%d+)")
  totals[number] = (totals[number] or 0) + account.balance
  if not pcall(assert, account.balance % 7 ~= 0, "seventh") then sum = sum + 1 end
end
for number, total in pairs(totals) do sum = sum + #number * total end
print(sum)
