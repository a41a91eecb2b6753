// Prints what the trace engine of Chrome's DevTools finds in a file: devtools.mjs PACKAGE FILE
import { readFileSync } from "node:fs";

const [engine, file] = process.argv.slice(2);
globalThis.DOMRect ??= class {};
const { Processor, Handlers } = await import(`${engine}/models/trace/trace.js`);
const processor = new Processor.TraceProcessor(Handlers.ModelHandlers);
await processor.parse(JSON.parse(readFileSync(file)).traceEvents, {});

const threads = [...processor.data.Renderer.processes.values()]
    .flatMap(each => [...each.threads.values()]);
const slices = [];
function visit(node) {
    slices.push([node.entry.name, node.depth]);
    node.children.forEach(visit);
}
threads.forEach(thread => thread.tree?.roots.forEach(visit));
console.log(JSON.stringify({ threads: threads.map(thread => thread.name), slices }));
