-- A link to a file leads to that file's chapter, if the book has one. Tables fit their contents.

-- pandoc still writes these symbols by names that Typst has dropped.
function Math(math)
  local text = pandoc.write(pandoc.Pandoc(pandoc.Plain(math)), "typst", { wrap_text = "none" })
  text = text:gsub("(%a)%.circle", "%1.o"):gsub("%f[%a]sect%f[%A]", "inter"):gsub("\n$", "")
  return pandoc.RawInline("typst", text)
end

function Link(link)
  if link.target:match("^https?:") then return link end
  local name = not link.target:match("exercises/") and not link.target:match("solutions/")
    and link.target:match("([%w_-]+)%.%a+")
  -- The empty space keeps text such as "1. Kernels" from starting a list.
  local opening = pandoc.RawInline("typst", ('#to-chapter("%s")[#h(0pt);'):format(name or ""))
  return { opening, pandoc.Span(link.content), pandoc.RawInline("typst", "];") }
end

function Table(table)
  table.colspecs = table.colspecs:map(function(column) return { column[1] } end)
  return table
end
