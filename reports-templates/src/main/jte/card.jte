@import dev.perfquet.reports.page.Html
@import dev.perfquet.reports.page.Page
@param Page.Card card
<article class="${card.style().css()}">
  <h3><span class="badge">${card.badge()}</span> ${card.title()} <small>${Html.text(card.aside())}</small></h3>
  <p>${Html.text(card.text())}</p>
@if(!card.advice().isEmpty())
  <p class="advice"><b>What to do</b> ${Html.text(card.advice())}</p>
@endif
</article>
