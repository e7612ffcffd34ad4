// Runs ./Jenkinsfile with a stand-in for each step that it uses. Every node gets a new workspace.
import java.nio.file.FileSystems
import java.nio.file.Files

def (storage, checkout) = [new File(System.getenv('STORAGE')), new File('.').absoluteFile]
def (here, variables, hasFailed) = [null, [], false]

def run = { String script ->
    def builder = new ProcessBuilder('sh', '-xec', script).directory(here)
    variables.each { builder.environment().put(*it.toString().split('=', 2)) }
    def process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start()
    def output = process.inputStream.text
    if (process.waitFor() != 0) throw new IllegalStateException("failed: $script")
    output
}
def copy = { File from, String patterns, File to ->
    def matcher = FileSystems.default.getPathMatcher("glob:{$patterns}")
    if (from.exists()) from.eachFileRecurse(groovy.io.FileType.FILES) {
        def path = from.toPath().relativize(it.toPath())
        if (matcher.matches(path)) new File(to, "$path").with { file -> file.parentFile.mkdirs(); file.bytes = it.bytes }
    }
}
def within = { File folder, Closure work ->
    def outer = here
    here = folder
    try { work() } finally { here = outer }
}

new GroovyShell(new Binding(
    env: [JOB_NAME: 'demo'],
    scm: checkout,
    node: { String label, Closure work -> within(Files.createTempDirectory(storage.toPath(), 'node').toFile(), work) },
    checkout: { File from -> run("git clone -q '$from' .") },
    dir: { String name, Closure work -> within(new File(here, name), work) },
    deleteDir: { here.deleteDir() },
    stage: { String name, Closure work -> work() },
    parallel: { Map branches -> branches.values()*.call() },
    withEnv: { List given, Closure work -> variables = given; work() },
    catchError: { Map options, Closure work -> try { work() } catch (IllegalStateException ignored) { hasFailed = true } },
    sh: { step -> step instanceof Map ? run(step.script) : print(run(step)) },
    junit: { Map step -> copy(here, step.testResults, new File(storage, 'junit')) },
    archiveArtifacts: { Map step -> copy(here, step.artifacts, new File(storage, 'artifacts')) },
    copyArtifacts: { Map step -> copy(new File(storage, 'earlier'), step.filter, here) },
    stash: { Map step -> copy(here, step.includes, new File(storage, "stash/$step.name")) },
    unstash: { String name -> copy(new File(storage, "stash/$name"), '**', here) },
)).evaluate(new File('Jenkinsfile'))
System.exit(hasFailed ? 1 : 0)
