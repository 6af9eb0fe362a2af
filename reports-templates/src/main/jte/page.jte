@import dev.perfquet.reports.page.Html
@import dev.perfquet.reports.page.Page
@param Page page
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>${page.verdict()} · ${page.title()}</title>
<style>$unsafe{Html.resource("page.css")}</style>
</head>
<body>
<main>
<header class="${page.style().css()}">
  <p class="title">${page.title()}</p>
  <h1>${page.verdict()}</h1>
  <p class="headline">${Html.text(page.headline())}</p>
</header>
@for(String note : page.notes())
<p class="note">${Html.text(note)}</p>
@endfor
@for(Page.Section section : page.sections())
@if(section.folded())
<details>
  <summary>${section.title()}</summary>
  @template.section(section)
</details>
@else
<section>
  <h2>${Html.text(section.title())}</h2>
  @template.section(section)
</section>
@endif
@endfor
</main>
<script>$unsafe{Html.resource("echarts/echarts.min.js")}</script>
<script>$unsafe{Html.resource("charts.js")}</script>
</body>
</html>
