<root> <Hero/> <Hero_State/> <HeroState/> <Transform/> </root>
