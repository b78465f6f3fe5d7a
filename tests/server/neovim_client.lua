-- Edits the current buffer with the language server attached, and prints what the server answered as JSON.
local configuration = { name = "mplproof", cmd = { vim.env.MPLPROOF_PYTHON, "-m", "mplproof", "server" } }
local client_id = vim.lsp.start and vim.lsp.start(configuration) or vim.lsp.start_client(configuration)
vim.lsp.buf_attach_client(0, client_id)
local transcript = {}

local function wait_for_diagnostics(expected_lines)
  local function list_lines()
    return vim.tbl_map(function(diagnostic) return diagnostic.lnum + 1 end, vim.diagnostic.get(0))
  end
  vim.wait(60000, function() return vim.deep_equal(list_lines(), expected_lines) end, 20)
  return vim.tbl_map(function(each) return { line = each.lnum + 1, message = each.message } end, vim.diagnostic.get(0))
end

local function send_request(method, parameters)
  parameters.textDocument = { uri = vim.uri_from_bufnr(0) }
  return vim.lsp.buf_request_sync(0, method, parameters, 60000)[client_id].result
end

local function request_actions(line)
  local position = { line = line - 1, character = 0 }
  local range = { start = position, ["end"] = position }
  return send_request("textDocument/codeAction", { range = range, context = { diagnostics = {} } })
end

transcript.opened = wait_for_diagnostics({ 2 })
transcript.hover = send_request("textDocument/hover", { position = { line = 1, character = 36 } }).contents.value
transcript.annotation = request_actions(4)[1].title
vim.lsp.util.apply_workspace_edit(request_actions(2)[1].edit, "utf-16")
transcript.fixed = wait_for_diagnostics({})
transcript.fixed_line = vim.fn.getline(2)
for _, text in ipairs({ "We have $\\frac{", "\\begin{align} \\left( x^", "We have $2 + 2 = 5$." }) do
  vim.fn.setline(5, text)
  vim.wait(200)
end
vim.wait(60000, function() return vim.inspect(vim.diagnostic.get(0)):find("refuted") ~= nil end, 20)
transcript.edited = wait_for_diagnostics({ 5 })
io.stdout:write(vim.fn.json_encode(transcript))
