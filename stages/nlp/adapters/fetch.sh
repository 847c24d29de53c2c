#!/usr/bin/env bash
# fetch.sh NLP_DIR PIPELINE LANGUAGE...: adds a pipeline and its models to NLP_DIR/PIPELINE.
set -euo pipefail

folder=$1/$2
pipeline=$2
shift 2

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
    sync --file-system "$work"
    if [[ -d $folder/jars ]]; then
        mv "$work"/jars/* "$folder/jars"
    else
        mv -T "$work/jars" "$folder/jars"
    fi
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
    local language conda packages=('spacy>=3.8,<4' click)
    for language; do
        case $language in
        en | zh) packages+=("spacy-model-${language}_core_web_md") ;;
        *) packages+=("spacy-model-${language/no/nb}_core_news_md") ;;
        esac
    done
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
        fail "this needs micromamba, mamba or conda; see https://mamba.readthedocs.io"
    local wanted=(--override-channels --channel conda-forge "${packages[@]}")
    if [[ -d $folder/conda-meta ]]; then
        "$conda" install --yes --prefix "$folder" "${wanted[@]}" >&2
        return
    fi
    [[ ! -e $folder || -z $(ls -A "$folder") ]] ||
        fail "$folder is no conda environment; install the models into it yourself, or move it away"
    # It is made elsewhere, so that a half-made one is never used, and never mixed with what the user brings.
    local home draft
    home=$(realpath -m "$folder")
    draft=$home.download
    rm -rf "$draft"
    "$conda" create --yes --prefix "$draft" "${wanted[@]}" >&2 || {
        rm -rf "$draft"
        return 1
    }
    sync --file-system "$draft"
    mv -T "$draft" "$home"
    # Its scripts, such as pip, name the place where they were made.
    ln -sT "${home##*/}" "$draft"
}

mkdir -p "${folder%/*}"
exec {lock}>>"$folder.lock"
flock --nonblock "$lock" || {
    echo "Waiting for another fetch into $folder" >&2
    flock "$lock"
}
"fetch_$pipeline" "$@"
sync --file-system "$folder"
