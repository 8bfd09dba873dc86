// Times the JavaScript client in Node. Prints seconds and megabytes by feature.

import { Client, memoryStorage, Survey } from "../client/js/src/index.js";

const [url, stateDir, answersText] = process.argv.slice(2);
const answers = JSON.parse(answersText);
const published = await (await fetch(`${url}/api/v1/surveys/long`)).text();
const survey = Survey.fromJSON(published);
let devices = 0;

const features = {
  "Survey.fromJSON": () => Survey.fromJSON(published),
  "survey.randomize": () => survey.randomize(answers),
  "submit, in memory": () => new Client(url, { budget: 11, storage: memoryStorage() }).submit("long", answers),
  "submit, on disk": () => new Client(url, { budget: 11, stateDir: `${stateDir}/${devices++}` }).submit("long", answers),
};
const costs = {};
for (const [name, call] of Object.entries(features)) {
  const times = [];
  while (times.length < 51) {
    const start = performance.now();
    await call();
    times.push((performance.now() - start) / 1000);
  }
  costs[`Node: ${name}`] = [times.sort((a, b) => a - b)[25], process.memoryUsage.rss() / 1e6];
}
console.log(JSON.stringify(costs));
