"use strict";
{% include "tables.js" %}
if (document.querySelector("#cases")) {
{% include "long_text.js" %}
{% include "search.js" %}
{% include "filters.js" %}
}
