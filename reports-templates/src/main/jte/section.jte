@import dev.perfquet.reports.page.Html
@import dev.perfquet.reports.page.Page
@param Page.Section section
@param int mostRows
@for(String paragraph : section.paragraphs())
<p>${Html.text(paragraph)}</p>
@endfor
@if(!section.rows().isEmpty())
<div class="scroll${section.rows().size() > 40 ? " long" : ""}"><table>
<thead><tr>
@for(Page.Heading heading : section.headings())
<th class="${heading.right() ? "right" : null}"><button>${Html.text(heading.text())}</button></th>
@endfor
</tr></thead>
<tbody>
@for(var row : section.rows().subList(0, Math.min(mostRows, section.rows().size())))
<tr>
@for(int i = 0; i < row.size(); i++)
<td class="${row.get(i).style().css()}${section.headings().get(i).right() ? " right" : ""}"><span title="${Html.whole(row.get(i))}">${Html.text(row.get(i))}</span></td>
@endfor
</tr>
@endfor
</tbody>
</table></div>
@if(section.rows().size() > mostRows)
<p class="note">${section.more(mostRows)}</p>
@endif
@endif
@if(!section.charts().isEmpty())
<div class="charts">
@for(Page.Chart chart : section.charts())
<figure class="${chart.kind()}">
  <figcaption>${Html.text(chart.caption())}</figcaption>
  <div class="chart" role="img" aria-label="${Html.text(chart.caption())}" data-kind="${chart.kind()}"></div>
  <script type="application/json">$unsafe{Html.data(chart)}</script>
</figure>
@endfor
</div>
@endif
