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
  {% endfor %}
</feed>
