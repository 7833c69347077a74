<?xml version="1.0"?>
<!DOCTYPE feed [<!ENTITY site "https://example.org"><!ENTITY boat "Petrel">]>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:x="http://www.w3.org/1999/xhtml" xml:base="/log/">
<title>Harbour log</title>
<entry><summary>If a&lt;b and c=1 then d&gt;e.</summary></entry>
<entry><title>The &lt;b&gt; and &lt;/b&gt; tags</title></entry>
<entry><title type="xhtml"><x:div>Dredging <x:em>starts</x:em></x:div></title></entry>
<entry><content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">Before <iframe src="film"/> after <![CDATA[1 <i> 2]]></div></content></entry>
<entry><title>&boat; wins</title><link href="&site;/cup"/></entry>
<entry><title>Map librarian</title><link>https://example.org/jobs/1</link></entry>
<entry xml:base="2026/"><!-- draft --><title type="html">A &amp;amp; B < C ]]> <?php echo 1 ?></title><link xml:base="a/" href="b"/></entry>
<!-- NEW -->
</feed>
