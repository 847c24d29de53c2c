#!/usr/bin/env bash
# fetch.sh NLP_DIR PIPELINE LANGUAGE...: adds a pipeline and its models to NLP_DIR/PIPELINE.
set -euo pipefail

folder=$1/$2
pipeline=$2
shift 2
# While this file exists the folder is not used. stages/nlp/library.c looks for it.
unfinished=$folder.unfinished

fail() {
    echo "ds: $*" >&2
    exit 1
}

# fetch_jars GROUP:ARTIFACT:VERSION[:CLASSIFIER]..., with all that they depend on.
fetch_jars() {
    command -v mvn >/dev/null || fail "this needs Maven; run \`apt install maven\`"
    local work=$folder/download dependencies='' coordinates group artifact version classifier
    for coordinates; do
        IFS=: read -r group artifact version classifier <<<"$coordinates"
        dependencies+="<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId>"
        dependencies+="<version>$version</version><classifier>$classifier</classifier></dependency>"
    done
    rm -rf "$work"
    mkdir -p "$work"
    echo "<project><modelVersion>4.0.0</modelVersion><groupId>docsieve</groupId><artifactId>$pipeline</artifactId>
        <version>0</version><dependencies>$dependencies</dependencies></project>" >"$work/pom.xml"
    mvn --batch-mode --quiet --strict-checksums --file "$work/pom.xml" -DoutputDirectory="$work/jars" \
        org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies >&2
    # Only whole files get where a run looks.
    [[ -d $folder/jars ]] || touch "$unfinished"
    mkdir -p "$folder/jars"
    mv "$work"/jars/* "$folder/jars"
    rm -r "$work"
}

fetch_corenlp() {
    local library=edu.stanford.nlp:stanford-corenlp:4.5.10 language jars=()
    local -A models=([en]=models [de]=models-german [es]=models-spanish [fr]=models-french [hu]=models-hungarian
        [it]=models-italian [zh]=models-chinese)
    for language; do
        jars+=("$library:${models[$language]}")
    done
    fetch_jars "$library" "${jars[@]}"
}

fetch_opennlp() {
    fetch_jars org.apache.opennlp:opennlp-tools:2.5.12
    echo "OpenNLP's name finders are in no package registry: put yours in $folder, named like en-ner-person.bin" >&2
}

fetch_spacy() {
    # spaCy imports click, and not all of its builds depend on it.
    local language conda action=create packages=('spacy>=3.8,<4' click)
    for language; do
        case $language in
        en | zh) packages+=("spacy-model-${language}_core_web_md") ;;
        *) packages+=("spacy-model-${language/no/nb}_core_news_md") ;;
        esac
    done
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
        fail "this needs micromamba, mamba or conda; see https://mamba.readthedocs.io"
    [[ ! -e $unfinished ]] || rm -rf "$folder"
    [[ ! -d $folder/conda-meta ]] || action=install
    rmdir "$folder" 2>/dev/null || true
    [[ -e $folder ]] || touch "$unfinished"
    "$conda" "$action" --yes --prefix "$folder" --override-channels --channel conda-forge "${packages[@]}" >&2
}

mkdir -p "${folder%/*}"
exec {lock}>>"$folder.lock"
flock --nonblock "$lock" || {
    echo "Waiting for another fetch into $folder" >&2
    flock "$lock"
}
"fetch_$pipeline" "$@"
sync --file-system "$folder"
rm -f "$unfinished"
