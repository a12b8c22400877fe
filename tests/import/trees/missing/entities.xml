<root>
  <Cart/>
  <Horse/>
</root>
