<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ site.base_url }}</id>
  <title>{{ site.title }}{{ " (simulated data)" if snapshot.simulated }}</title>
  <author><name>{{ site.title }}</name></author>
  <link href="{{ site.base_url }}"/>
  <link rel="self" href="{{ site.base_url }}feed.xml"/>
  <updated>{{ archive | map(attribute="published_at") | max }}</updated>
  {% for each in archive | reverse %}
  <entry>
    <id>{{ site.base_url }}snapshots/{{ each.id }}/</id>
    <title>Snapshot {{ each.id }}</title>
    <link href="{{ site.base_url }}snapshots/{{ each.id }}/"/>
    <updated>{{ each.published_at }}</updated>
    <summary>{{ each.published | length | counted("table") }}, from {{ each.window_start | day }} to {{ each.window_end | day }}. Content hash {{ each.content_hash }}.</summary>
  </entry>
  {% for move in news[each.id] %}
  {% set table = site.base_url ~ "snapshots/" ~ each.id ~ "/" ~ move.category ~ "/" ~ move.platform ~ "/" %}
  <entry>
    <id>{{ table }}#{{ move.product_slug }}</id>
    <title>{{ move.product }} is {{ move.direction }} {{ "%.0f" | format(move.change | abs) }} points in {{ move.category_name }} ({{ move.platform_name }})</title>
    <link href="{{ table }}"/>
    <updated>{{ each.published_at }}</updated>
    <summary>From {{ "%.1f" | format(move.score_before) }} in the snapshot of {{ move.baseline_id | day }} to {{ "%.1f" | format(move.score_before + move.change) }}, which is more than chance explains.</summary>
  </entry>
  {% endfor %}
  {% endfor %}
</feed>
