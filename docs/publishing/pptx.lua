-- Only PowerPoint draws pandoc's equations, so those in a line of text become text.
-- A link to another file leads nowhere from a deck.

function Math(math)
  local tex = math.text:gsub("\\[td]frac", "\\frac")
  local formula = pandoc.Pandoc(pandoc.Plain(pandoc.Math("InlineMath", tex)))
  local _, text = pandoc.log.silence(function()
    return pandoc.write(formula, "plain", { wrap_text = "none" })
  end)
  return pandoc.Str((text:gsub("\n", "")))
end

function Link(link)
  return link.target:match("^https?:") and link or link.content
end
