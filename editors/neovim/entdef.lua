-- entdef for Neovim 0.7 or later. Copy this file to ~/.config/nvim/plugin/.
-- To pass options, set for example: vim.g.entdef_command = { "entdef", "lsp", "-I", "shared" }

local client

local function attach(event)
  local buffer = event.buf
  local running = client and vim.lsp.get_client_by_id(client)
  if not running or running:is_stopped() then
    local config = { name = "entdef", cmd = vim.g.entdef_command or { "entdef", "lsp" } }
    client = (vim.lsp.start or vim.lsp.start_client)(config)
  end
  if not client then
    return
  end
  vim.lsp.buf_attach_client(buffer, client)
  vim.bo[buffer].omnifunc = "v:lua.vim.lsp.omnifunc"
  vim.keymap.set("n", "K", vim.lsp.buf.hover, { buffer = buffer })
  vim.keymap.set("n", "gd", vim.lsp.buf.definition, { buffer = buffer })
  vim.keymap.set("n", "gO", vim.lsp.buf.document_symbol, { buffer = buffer })
  vim.api.nvim_buf_create_user_command(buffer, "EntdefFormat", function()
    (vim.lsp.buf.format or vim.lsp.buf.formatting_sync)()
  end, {})
end

local function highlight()
  vim.cmd([[
    syntax match Number /\<\d[0-9A-Fa-fx.]*/
    syntax match PreProc /@\w\+/
    syntax match Keyword /@\(import\|const\|alias\|enum\|struct\|variant\|levels\|component\|entity\|method\)\>/
    syntax region String start=/\z(["']\)/ skip=/\\./ end=/\z1/ oneline
    syntax match Comment /#.*/
  ]])
end

local group = vim.api.nvim_create_augroup("entdef", {})
vim.api.nvim_create_autocmd({ "BufRead", "BufNewFile" }, {
  group = group,
  pattern = "*.def",
  command = "setlocal filetype=entdef commentstring=#\\ %s expandtab shiftwidth=2",
})
vim.api.nvim_create_autocmd("FileType", { group = group, pattern = "entdef", callback = attach })
vim.api.nvim_create_autocmd("Syntax", { group = group, pattern = "entdef", callback = highlight })
