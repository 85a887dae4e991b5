// Command small takes certlatch's place for a platform that the tests cannot run.
package main

var releaseVersion, releaseCommit string

func main() { println(releaseVersion, releaseCommit) }
