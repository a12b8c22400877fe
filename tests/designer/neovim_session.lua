-- Edits parts/boats.def with the shipped set-up, as a user would, and writes what Neovim then
-- holds to seen.json. lsp_test.py makes the files and judges the result.
local seen = {}

local function wait_for(condition)
  assert(vim.wait(120000, condition, 10), "the server did not answer")
end

local function diagnostics_when(count)
  wait_for(function() return #vim.diagnostic.get(0) == count end)
  return vim.tbl_map(function(each)
    return { vim.fn.getline(each.lnum + 1):sub(each.col + 1, each.end_col), each.message }
  end, vim.diagnostic.get(0))
end

local function ask(method, pattern)
  assert(vim.fn.search(pattern, "cw") > 0, pattern)
  local params = vim.lsp.util.make_position_params(0, "utf-16")
  local _, reply = next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 120000))
  return reply.result
end

local function session()
  vim.cmd("edit parts/boats.def")
  seen.opened = diagnostics_when(1)
  seen.colour = vim.fn.synIDattr(vim.fn.synID(1, 1, 1), "name")
  vim.cmd("%substitute/plank=/planks=/")
  diagnostics_when(0)
  seen.hover = ask("hover", "planks=").contents.value

  vim.fn.append(1, "  Hull(lea")
  seen.completion = ask("completion", "(le\\zsa")[1].label
  wait_for(function() return #vim.diagnostic.get(0) > 0 end)
  vim.cmd("2delete")
  diagnostics_when(0)

  seen.outline = ask("documentSymbol", "Dinghy")[1].name
  vim.cmd("EntdefFormat")
  seen.formatted = vim.fn.getline(1, "$")

  ask("definition", "planks=")
  vim.cmd("normal gd")
  wait_for(function() return vim.fn.expand("%:t") == "main.def" end)
  seen.definition = vim.fn.getline("."):sub(vim.fn.col("."))
end

local ok, fault = pcall(session)
seen.fault = not ok and fault or nil
vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
vim.cmd("qall!")
