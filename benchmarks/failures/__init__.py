"""A seeded simulation that scores what the bot says about failures against what happened.

history   the script of a nightly: which test or job fails on which night
kinds     the kinds of trouble, each of which writes itself into a history
mixing    draws a history from a seed: kinds alone, mixtures and green stretches
jobs      what each job of a night does under that script
output    the logs and JUnit reports that those jobs write
nightly   plays a night on the stand-in GitHub
tracks    what an observer can conclude from the results of one test in one job
truth     the spells of failure that are open each night
said      what the bot wrote and listed
news      judges its comments
listing   judges `bot failures --json`
score     adds the judgements up
play      runs one seed

The bot is a black box here, so that this folder also runs against an earlier release.
"""
